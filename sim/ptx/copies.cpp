// Asynchronous copies.
#include "check/checker.hpp"
#include "ptx/lane_view.hpp"
#include "ptx/mbarriers.hpp"
#include "ptx/ordering.hpp"
#include "ptx/primitives.hpp"
#include "runtime/async_copies.hpp"
#include "runtime/atomics.hpp"

namespace upsweep::sim::ptx {
namespace {

constexpr const char* a_copy = "an asynchronous copy";

// The instruction's detail is the size, and its last argument how much of that is read.
void copy_item(const lane_view& lane) {
  const auto bytes = static_cast<std::size_t>(lane.in.detail_as<s64>());
  const std::size_t read = std::min<std::size_t>(lane.at(2), bytes);
  char* to = lane.memory(0, bytes, bytes, use::writes, a_copy);
  const pending_copy copy{to, read > 0 ? lane.memory(1, read, bytes, use::reads, a_copy) : to, bytes,
                          lane.self.where};
  start_copy(lane.self, copy, read);
  if (lane.c.checks) lane.self.copies.push_back(copy);
}

// Without the checks a whole copy is a load and a store.
const instruction* copy_items(const instruction& in, context& c) {
  const auto bytes = static_cast<u32>(in.detail_as<s64>());
  u32 shortfalls = 0;
  for (const u32 read : std::span<const u32, warp_lanes>(c.at<u32>(in.operands[2]), warp_lanes))
    shortfalls |= read ^ bytes;
  if (c.checks || shortfalls != 0) return in_each_lane<copy_item>(in, c);
  ++c.state->stores;
  located to;
  located from;
  locate(in, c, space::generic, in.operands[0], bytes, use::writes, to);
  locate(in, c, space::generic, in.operands[1], bytes, use::reads, from);
  to.spell_out(bytes);
  from.spell_out(bytes);
  with_size(bytes, [&](auto size) {
    for_each_lane(c.active, [&](int lane) { std::memmove(to.addresses[lane], from.addresses[lane], size); });
  });
  return &in + 1;
}

// The instruction's detail says whether the copies are those that leave shared memory.
const instruction* commit_group(const instruction& in, context& c) {
  for_each_lane(c.checks ? c.active : 0,
                [&](int lane) { commit_copies(c.owner->lanes[lane], in.detail_as<bool>()); });
  return &in + 1;
}

const instruction* wait_for_groups(const instruction& in, context& c) {
  for_each_lane(c.checks ? c.active : 0, [&](int lane) {
    finish_copies(c.owner->lanes[lane], in.detail_as<bool>(), static_cast<int>(in.number));
  });
  return &in + 1;
}

// The instruction's number is how many arrivals that counts for.
void hand_copies_to_barrier(const lane_view& lane) {
  char* at = lane.barrier(0);
  for (const pending_copy& copy : lane.self.copies) {
    if (!copy.leaves_shared) track_copy(at, copy);
  }
  std::erase_if(lane.self.copies, [](const pending_copy& copy) { return !copy.leaves_shared; });
  change_barrier(lane.self, at, static_cast<u32>(lane.in.number), 0);
}

struct bulk_form {
  bool has_barrier;
  bool is_multicast;
  combination combine = nullptr;  // of a reduction
  std::size_t element_bytes = 0;
};

void reduce_into(thread& self, char* to, const char* from, std::size_t bytes, const bulk_form& form) {
  for (std::size_t i = 0; i + form.element_bytes <= bytes; i += form.element_bytes) {
    u64 operand = 0;
    std::memcpy(&operand, from + i, form.element_bytes);
    const u64 old = begin_update_by(self, to + i, form.element_bytes, strength::atomic);
    end_update_by(self, to + i, form.element_bytes,
                  form.combine(old, operand, 0) & bit_range(0, 8 * form.element_bytes));
  }
}

// The arguments are the target, the source, the bytes, the mbarrier and the blocks of a multicast.
void copy_bulk(const lane_view& lane) {
  const auto& form = lane.in.detail_as<bulk_form>();
  const std::size_t bytes = lane.at(2);
  char* from = lane.memory(1, bytes, 16, use::reads, a_copy);
  if (lane.c.checks && bytes % 16 != 0)
    report_misaligned(lane.self, "a size of " + std::to_string(bytes) + " bytes", 16, a_copy);
  for_each_lane(form.is_multicast ? lane.at(4) & 0xffff : 1, [&](int rank) {
    const auto in_block = [&](int place, std::size_t size, std::size_t alignment) {
      const u64 given = lane.at<u64>(place);
      const u64 moved = (given & ~(u64{255} << cluster_shift)) | static_cast<u64>(rank + 1) << cluster_shift;
      char* at = locate_one(lane.in, lane.c, lane.self.lane, space::generic,
                            form.is_multicast ? moved : given, size, form.combine ? use::both : use::writes)
                     .at;
      if (lane.c.checks) check_alignment(lane.self, at, alignment, a_copy);
      return at;
    };
    const pending_copy copy{in_block(0, bytes, 16), from, bytes, lane.self.where, !form.has_barrier};
    if (form.combine && lane.c.checks) lane.c.checks->access(lane.self, {from, bytes, copy.where, false});
    form.combine ? reduce_into(lane.self, copy.to, from, bytes, form) : start_copy(lane.self, copy, bytes);
    if (!form.has_barrier && lane.c.checks) lane.self.copies.push_back(copy);
    if (!form.has_barrier) return;
    char* barrier = in_block(3, 8, 8);
    if (lane.c.checks && !form.combine) track_copy(barrier, copy);
    change_barrier(lane.self, barrier, 0, -static_cast<s64>(bytes));
  });
}

// st.async and red.async. The arguments are the target, the mbarrier, and the words.
void store_and_signal(const lane_view& lane) {
  const auto& form = lane.in.detail_as<bulk_form>();
  const std::size_t bytes = form.element_bytes * lane.in.number;
  std::array<char, 32> values{};
  for (int i = 0; i < lane.in.number; ++i)
    std::memcpy(&values[i * form.element_bytes], &lane.at<u64>(2 + i), form.element_bytes);
  char* to = lane.memory(0, bytes, bytes, use::both, a_copy);
  char* barrier = lane.barrier(1);
  if (form.combine) {
    reduce_into(lane.self, to, values.data(), bytes, form);
  } else {
    const pending_copy copy{to, nullptr, bytes, lane.self.where};
    if (lane.c.checks) lane.c.checks->access(lane.self, {to, bytes, copy.where, true});
    std::memcpy(to, values.data(), bytes);
    if (lane.c.checks) {
      lane.c.checks->copy_started(lane.self, copy);
      track_copy(barrier, copy);
    }
  }
  change_barrier(lane.self, barrier, 0, -static_cast<s64>(bytes));
}

void lower_bulk(builder& b, bool reduces) {
  if (b.has("tensor")) throw unsupported{"a bulk copy of a tensor (cp.async.bulk.tensor)"};
  if (b.take("prefetch") && b.take("L2") && b.take("global")) return;
  const space to = b.take_space();
  const space from = b.take_space();
  bulk_form form{b.take("mbarrier::complete_tx::bytes"), b.take("multicast::cluster")};
  if (!form.has_barrier && !b.take("bulk_group")) throw unsupported{};
  if (reduces) {
    const type of = b.take_type();
    form.combine = take_combination(b, of, to);
    form.element_bytes = of.bytes();
  }
  const value target = generic_address(b, 0, to);
  b.emit({.run = in_each_lane<copy_bulk>,
          .arguments = {target, generic_address(b, 1, from), b.read(2, b32),
                        form.has_barrier ? generic_address(b, 3, space::shared) : target,
                        form.is_multicast ? b.read(4, b32) : b.constant(0)},
          .detail = b.kernel.keep(form)});
}

void lower_item_copy(builder& b, bool has_policy) {
  const value to = generic_address(b, 0, b.take_space());
  const value from = generic_address(b, 1, b.take_space());
  const u64 bytes = b.number_at(2);
  if (bytes != 4 && bytes != 8 && bytes != 16) b.complain("it copies 4, 8 or 16 bytes");
  value read = b.constant(bytes);
  if (b.count() > 3U + has_policy)
    read = b.is_predicate(b.at(3)) ? b(choose<u32>, b.constant(0), read, b.read(3, pred)) : b.read(3, b32);
  b.emit(
      {.run = copy_items, .arguments = {to, from, read}, .detail = b.kernel.keep(static_cast<s64>(bytes))});
}

void lower_cp(builder& b) {
  const bool reduces = b.take("reduce");
  const bool is_bulk = b.take("bulk");
  const bool has_policy = b.has("L2::cache_hint");
  b.ignore_hints();
  if (b.take("commit_group")) {
    b.emit({.run = commit_group, .detail = b.kernel.keep(is_bulk)});
  } else if (const int wait = b.take_one_of({"wait_group", "wait_all"}); wait >= 0) {
    b.take("read");
    b.emit({.run = wait_for_groups,
            .number = wait == 0 ? static_cast<s64>(b.number_at(0) % 4096) : -1,
            .detail = b.kernel.keep(is_bulk)});
  } else if (b.take("mbarrier") && b.take("arrive") && b.take("b64")) {
    b.emit({.run = in_each_lane<hand_copies_to_barrier>,
            .arguments = {generic_address(b, 0, b.take_space())},
            .number = b.take("noinc")});
  } else {
    is_bulk ? lower_bulk(b, reduces) : lower_item_copy(b, has_policy);
  }
}

void lower_signalled_store(builder& b) {
  take_order(b, strength::atomic);
  const space in = b.take_space();
  b.take_one_of({"v2", "v4"});
  const type of = b.take_type();
  const auto words = b.elements(1);
  if (!b.take("mbarrier::complete_tx::bytes") || !std::has_single_bit(words.size()) ||
      words.size() * of.bytes() > 16)
    throw unsupported{};
  std::vector arguments{generic_address(b, 0, in), generic_address(b, 2, in)};
  for (const operand& word : words) arguments.push_back(b.resize(b.read(word, of), 8, false));
  const bulk_form form{true, false, b.name() == "red" ? take_combination(b, of, space::shared) : nullptr,
                       static_cast<std::size_t>(of.bytes())};
  b.emit({.run = in_each_lane<store_and_signal>,
          .arguments = arguments,
          .number = std::ssize(words),
          .detail = b.kernel.keep(form)});
}

}  // namespace

bool lower_copy(builder& b) {
  if (b.name() == "mbarrier") {
    lower_mbarrier(b);
  } else if (b.take("async")) {
    if (b.name() != "cp" && b.name() != "st" && b.name() != "red") throw unsupported{};
    b.name() == "cp" ? lower_cp(b) : lower_signalled_store(b);
  } else {
    return false;
  }
  return true;
}

}  // namespace upsweep::sim::ptx
