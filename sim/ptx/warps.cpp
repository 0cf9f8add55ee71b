// The PTX route's side of the scheduler. Of a warp's ready lanes, those that lag furthest behind run first,
// so lanes that part at a branch meet again where their paths do.
#include <bit>

#include "ptx/addresses.hpp"
#include "ptx/builder.hpp"
#include "ptx/context.hpp"
#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"
#include "runtime/pages.hpp"
#include "runtime/route.hpp"
#include "runtime/toolkit_headers.hpp"

namespace upsweep::sim::ptx {
namespace {

// For the functions that a kernel calls.
constexpr u32 call_stack_bytes = 64 << 10;

struct abandoned {};

struct slot_state {
  std::vector<warp_state> warps;
  u64 run = 0;
  char* local = nullptr;
  std::size_t local_bytes = 0;
};

struct route_state {
  std::deque<slot_state> slots;
  std::vector<narrow_register> constants;
  std::unordered_map<const void*, bool> is_in_cub;
  allocation* workspace = nullptr;  // of the grid's barrier
};

route_state* state = nullptr;
const kernel_code* kernel = nullptr;
u32 local_stride = 0;
bool is_running = false;

launch_sizes sizes_of(const kernel_launch& launch) {
  const dim3 cluster = launch.cluster;
  u64 workspace = 0;
  if (launch.is_cooperative) {
    if (!state->workspace) state->workspace = allocate(64, cudaMemoryTypeDevice, 0);
    if (!state->workspace) fail(program_failed, "no memory is left for a cooperative launch");
    state->workspace->name = "the grid's barrier";
    fill_memory(state->workspace->start, 0, state->workspace->bytes);
    workspace = reinterpret_cast<u64>(state->workspace->start);
  }
  return {launch.block,
          launch.grid,
          cluster,
          {launch.grid.x / cluster.x, launch.grid.y / cluster.y, launch.grid.z / cluster.z},
          static_cast<u32>(volume(cluster)),
          volume(cluster) > 1 ? ~0U : 0U,
          static_cast<u32>(launch.shared_bytes),
          static_cast<u32>(launch.shared_bytes + kernel->needs.static_shared_bytes),
          static_cast<u32>(workspace),
          static_cast<u32>(workspace >> 32)};
}

void fill_constants(const kernel_launch& launch) {
  const launch_sizes sizes = sizes_of(launch);
  state->constants = kernel->constants;
  for (const launch_constant& next : kernel->launch_constants) {
    u64 bits = 0;
    const int bytes = next.of.bytes();
    std::memcpy(&bits,
                (next.is_a_size ? reinterpret_cast<const char*>(&sizes) : launch.arguments.data()) +
                    next.source_offset,
                bytes);
    if (next.of.is_signed()) bits = static_cast<s64>(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
    char* to = reinterpret_cast<char*>(state->constants.data()) + next.pool_offset;
    bytes == 8 ? void(std::fill_n(reinterpret_cast<u64*>(to), warp_lanes, bits))
               : void(std::fill_n(reinterpret_cast<u32*>(to), warp_lanes, bits));
  }
}

char* map_or_fail(std::size_t bytes) {
  char* pages = map_pages(bytes);
  if (!pages) fail(program_failed, "no memory is left for another resident block");
  return pages;
}

// Once in a run, for the first block in the slot.
void prepare_slot(block& first, slot_state& slot) {
  if (!first.shared.start) first.shared.start = map_or_fail(std::size_t{1} << cluster_shift);
  first.shared = {first.shared.start, kernel->shared_window_bytes, first.shared.start + shared_gap, false};
  const std::size_t local_bytes = first.warps.size() * warp_lanes * local_stride;
  // Fresh pages hold zeros, so that each run of a launch finds the same there.
  if (slot.local && (local_bytes > slot.local_bytes || active->checks))
    munmap(std::exchange(slot.local, nullptr), slot.local_bytes);
  if (!slot.local && local_bytes > 0) slot.local = map_or_fail(slot.local_bytes = local_bytes);
  slot.warps.resize(std::max(slot.warps.size(), first.warps.size()));
  for (const warp& group : first.warps) {
    warp_state& own = slot.warps[group.index];
    for_each_lane(group.launched, [&](int lane) {
      const uint3 index = group.lanes[lane].index;
      own.thread_index[0].lanes[lane] = index.x;
      own.thread_index[1].lanes[lane] = index.y;
      own.thread_index[2].lanes[lane] = index.z;
    });
    own.local = slot.local + std::size_t{local_stride} * warp_lanes * group.index;
    own.activations.resize(1);
    own.activations[0].code = kernel->entry;
    own.activations[0].frame.resize(kernel->entry->frame_bytes / narrow_bytes);
    own.stores = 0;
    own.was_preempted = false;
  }
}

void park(warp_state& own, activation* in, const instruction* next, u32 lanes) {
  for (strand& other : own.strands) {
    if (other.next == next && other.in == in) return void(other.lanes |= lanes);
  }
  own.strands.push_back({in, next, lanes});
}

// Lanes that only have to exit go first, so that the rest are whole.
bool goes_before(const strand& a, const strand& b) {
  if (is_exit(*a.next) != is_exit(*b.next)) return is_exit(*a.next);
  return a.in->depth != b.in->depth ? a.in->depth > b.in->depth : a.next < b.next;
}

// Takes the lanes that run next out of their strand. Only those among `candidates` may lead.
const instruction* take_strand(context& c, u32 candidates) {
  std::vector<strand>& strands = c.state->strands;
  strand* chosen = nullptr;
  for (strand& each : strands) {
    if ((each.lanes & candidates) != 0 && (!chosen || goes_before(each, *chosen))) chosen = &each;
  }
  const instruction* next = chosen->next;
  const auto ready = static_cast<u32>(c.owner->ready);
  c.call = chosen->in;
  c.frame = reinterpret_cast<char*>(c.call->frame.data());
  c.active = chosen->lanes & ready;
  c.is_whole = c.active == c.owner->live;
  chosen->lanes &= ~ready;
  if (chosen->lanes == 0) {
    *chosen = strands.back();
    strands.pop_back();
  }
  c.limit = std::bit_cast<const instruction*>(~u64{0});
  for (const strand& other : strands) {
    if (other.in == c.call && other.next > next && (other.lanes & ready) != 0)
      c.limit = std::min(c.limit, other.next);
  }
  return next;
}

template <class Word>
void blend_words(Word* to, const Word* from, u32 lanes) {
  static constexpr auto bits = [] {
    std::array<Word, warp_lanes> each{};
    for (int lane = 0; lane < warp_lanes; ++lane) each[lane] = Word{1} << lane;
    return each;
  }();
#pragma GCC ivdep
  for (int lane = 0; lane < warp_lanes; ++lane) {
    const Word mask = (lanes & bits[lane]) == bits[lane] ? ~Word{0} : 0;
    to[lane] = (to[lane] & ~mask) | (from[lane] & mask);
  }
}

}  // namespace

void blend(u32* to, const u32* from, u32 lanes) { blend_words(to, from, lanes); }
void blend(u64* to, const u64* from, u32 lanes) { blend_words(to, from, lanes); }

void context::leave(u32 lanes, const instruction* next) {
  park(*state, call, next, lanes);
  active &= ~lanes;
  is_whole = false;
  limit = std::min(limit, next);
}

const kernel_code& running_kernel() { return *kernel; }
warp_state& state_of(const warp& owner) { return state->slots[block_of(owner).slot].warps[owner.index]; }

}  // namespace upsweep::sim::ptx

namespace upsweep::sim::detail::route {

using namespace ptx;

const char* const name = "ptx";
const bool counts_operations = false;

void begin_run() {
  state = &lasting<route_state>();
  kernel = static_cast<const kernel_code*>(active->launch.kernel);
  local_stride = kernel->entry->local_bytes + (kernel->makes_calls ? call_stack_bytes : 0);
  // Lanes that lie a multiple of a page apart would share a set of the cache.
  if (local_stride > 0 && local_stride % 128 == 0) local_stride += 64;
  fill_constants(active->launch);
  begin_regions();
  begin_copies();
  active->result.used.emplace();
}

void end_run() { active->result.used = used_allocations(); }

void start_block(block& fresh) {
  state->slots.resize(std::max<std::size_t>(state->slots.size(), fresh.slot + 1));
  slot_state& slot = state->slots[fresh.slot];
  if (std::exchange(slot.run, fresh.run) != fresh.run) prepare_slot(fresh, slot);
  for (const warp& group : fresh.warps) {
    warp_state& own = slot.warps[group.index];
    own.strands.assign(
        1, {&own.activations[0], kernel->entry->instructions.data(), static_cast<u32>(group.launched)});
    own.clock = 0;
  }
}

void end_block(block& ended) {
  if (!active->checks) return;
  for (thread& member : ended.threads) member.copies.clear();
}

void enter_block(const block& /*current*/) {}

lane_set run_lanes(warp& owner, int lane) {
  context c{};
  c.constants = std::bit_cast<const char*>(reinterpret_cast<u64>(state->constants.data()) + (u64{1} << 31));
  c.jumps_left = jumps_of_a_long_run;
  c.owner = &owner;
  c.in_block = &block_of(owner);
  c.state = &ptx::state_of(owner);
  c.checks = active->checks;
  c.local_stride = local_stride;
  // Lanes in a long loop may be waiting for those that are further on.
  u32 candidates = std::exchange(c.state->was_preempted, false) ? 1U << lane : static_cast<u32>(owner.ready);
  u32 ran = 0;
  is_running = true;
  try {
    for (; !c.yields; candidates = static_cast<u32>(owner.ready)) {
      const instruction* next = take_strand(c, candidates);
      ran |= c.active;
      while (next < c.limit) next = next->run(*next, c);
      if (c.active != 0) park(*c.state, c.call, next, c.active);
    }
  } catch (const abandoned&) {  // NOLINT(bugprone-empty-catch): the scheduler knows why.
  }
  is_running = false;
  return ran;
}

void abandon_lanes() {
  if (is_running) throw abandoned{};
}

std::size_t state_of(const thread& suspended) {
  const warp_state& own = ptx::state_of(*suspended.in_warp);
  const auto holds = [&](const strand& each) { return (each.lanes >> suspended.lane & 1) != 0; };
  const strand& place = *std::ranges::find_if(own.strands, holds);
  u64 hash = reinterpret_cast<u64>(place.next) + own.stores + own.clock;
  const auto add = [&](u64 word) { hash = (hash ^ word) * 0x9e3779b97f4a7c15 + (hash >> 32); };
  const auto* frame = reinterpret_cast<const char*>(place.in->frame.data());
  const std::vector<u32>& wide = place.in->code->wide_offsets;
  for (std::size_t offset = 0, next_wide = 0; offset < place.in->code->frame_bytes; offset += narrow_bytes) {
    if (next_wide < wide.size() && wide[next_wide] == offset) {
      add(reinterpret_cast<const u64*>(frame + offset)[suspended.lane]);
      offset += narrow_bytes;
      ++next_wide;
    } else {
      add(reinterpret_cast<const u32*>(frame + offset)[suspended.lane]);
    }
  }
  return hash;
}

std::string kernel_symbol(const void* code) { return static_cast<const kernel_code*>(code)->symbol; }
const std::vector<source_line>& lines_at(const void* code) {
  return *static_cast<const std::vector<source_line>*>(code);
}

bool is_in_cub(site where) {
  const auto is_cubs = [](const source_line& at) {
    return (at.file.find("/cub/") != std::string::npos || at.file.find("/thrust/") != std::string::npos) &&
           is_toolkit_header(at.file);
  };
  const auto [known, is_new] = state->is_in_cub.try_emplace(sites().addresses(where)[0]);
  if (is_new) known->second = !lines_at(known->first).empty() && is_cubs(lines_at(known->first)[0]);
  return known->second;
}

const variable_list& shared_variables() { return kernel->shared_variables; }

// Each of this route's variables is an allocation.
const variable_list& global_variables() { return lasting<variable_list>(); }
image_part part_of_image(const void* /*address*/) { return image_part::none; }

}  // namespace upsweep::sim::detail::route
