// Moves, special registers, and the instructions that turn one kind of address into another.
#include <upsweep_sim/runtime_api.hpp>

#include <cstddef>

#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

// A value that is the same for all lanes. It may depend on the instruction's number.
template <class T, class F>
const instruction* broadcast(const instruction& in, context& c) {
  set_lanes<T>(c, in.operands[0], [one = static_cast<T>(F{}(c, in.number))](int) { return one; });
  return &in + 1;
}

template <class T = u32, class F>
value of_warp(builder& b, F /*function*/, s64 number = 0) {
  const value result = b.temporary(sizeof(T));
  b.emit({.run = broadcast<T, F>, .results = {result}, .number = number, .is_pure = true});
  return result;
}

// Axis 3 stands for the lane's own number.
const instruction* read_thread_index(const instruction& in, context& c) {
  if (in.number == 3) set_lanes<u32>(c, in.operands[0], [](int lane) { return lane; });
  if (in.number < 3)
    set_lanes<u32>(c, in.operands[0],
                   [from = c.state->thread_index[in.number].lanes.data()](int lane) { return from[lane]; });
  return &in + 1;
}

value thread_index(builder& b, int axis) {
  const value result = b.temporary(4);
  b.emit({.run = read_thread_index, .results = {result}, .number = axis, .is_pure = true});
  return result;
}

u32 along(uint3 place, s64 axis) { return axis == 0 ? place.x : axis == 1 ? place.y : place.z; }

value rank_in_cluster(builder& b) {
  return of_warp(b, [](const context& c, s64) {
    return std::ranges::find(c.parent().cluster, &c.parent()) - c.parent().cluster.begin();
  });
}

value size_at(builder& b, std::size_t offset) { return b.launch_constant(static_cast<u32>(offset), b32); }

std::optional<value> read_along_axis(builder& b, std::string_view name, int axis) {
  const auto size = [&](std::size_t offset) { return size_at(b, offset + sizeof(u32) * axis); };
  if (name == "%tid") return thread_index(b, axis);
  if (name == "%ntid") return size(offsetof(launch_sizes, block));
  if (name == "%nctaid") return size(offsetof(launch_sizes, grid));
  if (name == "%cluster_nctaid") return size(offsetof(launch_sizes, cluster));
  if (name == "%nclusterid") return size(offsetof(launch_sizes, clusters));
  if (name == "%ctaid")
    return of_warp(b, [](const context& c, s64 a) { return along(c.parent().index, a); }, axis);
  if (name == "%clusterid")
    return of_warp(
        b,
        [](const context& c, s64 a) { return along(c.parent().index, a) / along(active->launch.cluster, a); },
        axis);
  if (name == "%cluster_ctaid")
    return of_warp(
        b,
        [](const context& c, s64 a) { return along(c.parent().index, a) % along(active->launch.cluster, a); },
        axis);
  return {};
}

std::optional<value> read_lane_mask(builder& b, std::string_view which) {
  // The lane's own bit times a factor, plus a constant.
  constexpr std::tuple<std::string_view, s32, s32> masks[] = {
      {"eq", 1, 0}, {"lt", 1, -1}, {"le", 2, -1}, {"ge", -1, 0}, {"gt", -2, 0}};
  for (const auto& [name, factor, added] : masks) {
    if (name == which)
      return b(lanewise([](u32 lane, u32 f, u32 a) { return (f << lane % 32) + a; }), thread_index(b, 3),
               b.constant(factor), b.constant(added));
  }
  return {};
}

u32 multiprocessors() {
  int count = 0;
  cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
  return count;
}

// Packs the parts of a vector into one register, or the other way round.
void move_vector(builder& b, type as, bool unpacks) {
  const auto parts = b.elements(!unpacks);
  if (parts.size() != 2 && parts.size() != 4) throw unsupported{};
  const type part{type::untyped, as.bits * as.count / static_cast<int>(parts.size())};
  if (part.bits < 8) throw unsupported{};
  if (as.bits == 128) {
    if (parts.size() != 2) throw unsupported{};
    const std::array<value, 2> halves = b.halves_of(b.at(unpacks));
    for (int i = 0; i < 2; ++i)
      unpacks ? b.write(parts[i], halves[i]) : b.move(halves[i], b.read(parts[i], b64));
  } else if (unpacks) {
    const value whole = b.read(1, as);
    std::vector<value> fields;
    fields.reserve(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      fields.push_back(b(BY_SIZE(as, [](T x, T shift) { return static_cast<u32>(x >> shift); }), whole,
                         b.constant(i * part.bits, whole.bytes)));
    for (std::size_t i = parts.size(); i-- > 0;) b.write(parts[i], fields[i]);
  } else {
    value whole = b.resize(b.read(parts.back(), part), std::max(as.bytes(), 4), false);
    for (std::size_t i = parts.size() - 1; i-- > 0;)
      whole = b(BY_SIZE(as, [](T above, u32 x, T bits) { return above << bits | x; }), whole,
                b.extend(b.read(parts[i], part), part), b.constant(part.bits, whole.bytes));
    b.write(whole);
  }
}

void lower_mov(builder& b) {
  const type as = b.take_type();
  const bool unpacks = b.at(0).is == operand::form::vector;
  if (unpacks && b.at(0).parts.size() == 1) return b.write(b.at(0).parts[0], b.read(1, as));
  if (b.at(1).is == operand::form::vector && b.at(1).parts.size() == 1)
    return b.write(b.read(b.at(1).parts[0], as));
  if (unpacks || b.at(1).is == operand::form::vector) return move_vector(b, as, unpacks);
  if (as.bits < 128) return b.write(b.read(1, as));
  for (int i = 0; i < 2; ++i) b.move(b.halves_of(b.at(0))[i], b.halves_of(b.at(1))[i]);
}

u64 window_of(space in) {
  return in == space::shared ? shared_window : in == space::local ? local_window : 0;
}

void lower_cvta(builder& b) {
  const bool to_space = b.take("to");
  const u64 window = window_of(b.take_space());
  const value from = b.read(1, b.take_type());
  if (window == 0 || from.bytes == 4) return b.write(from);
  const value offset = b(bit_and<u64>, from, b.constant(~u32{0}, 8));
  b.write(to_space ? offset : b(bit_or<u64>, offset, b.constant(window, 8)));
}

value rank_named(builder& b, value address) {
  return b(
      lanewise([](u32 at, u32 own) { return at >> cluster_shift == 0 ? own : (at >> cluster_shift) - 1; }),
      b.resize(address, 4, false), rank_in_cluster(b));
}

void lower_isspacep(builder& b) {
  const bool is_of_cluster = b.has("shared::cluster");
  const space in = b.take_space();
  const value at = b.read(1, b64);
  constexpr primitive lies_in =
      lanewise([](u64 address, u64 first, u64 bytes) { return truth(address - first < bytes); });
  const auto test = [&](u64 first, u64 bytes) {
    return b(lies_in, at, b.constant(first, 8), b.constant(bytes, 8));
  };
  // Constants have global addresses here, and a GPU takes parameters for global too.
  if (in == space::constant) return b.write(b.constant(0));
  if (in == space::global) return b.write(test(parameter_window, shared_window - parameter_window));
  const value is_in = test(in == space::parameter ? parameter_window : window_of(in), u64{1} << 32);
  b.write(in != space::shared || is_of_cluster
              ? is_in
              : b(bit_and<u32>, is_in, b(equals<u32>, rank_named(b, at), rank_in_cluster(b))));
}

}  // namespace

handler move_of(int bytes) { return (bytes == 8 ? cast<u64, u64> : cast<u32, u32>).run; }

value local_address(builder& b, u32 offset) {
  if (b.source.is->is_kernel) return b.constant(offset);
  return of_warp(b, [](const context& c, s64 added) { return c.call->local_start + added; }, offset);
}

std::optional<value> read_special(builder& b, std::string_view name) {
  if (name == "WARP_SZ") return b.constant(warp_lanes);
  if (!name.starts_with('%')) return {};
  if (const std::size_t dot = name.size() - 2;
      name.size() > 2 && name[dot] == '.' && name.back() >= 'x' && name.back() <= 'z') {
    if (const auto found = read_along_axis(b, name.substr(0, dot), name.back() - 'x')) return found;
  }
  if (const auto mask = name.starts_with("%lanemask_") ? read_lane_mask(b, name.substr(10)) : std::nullopt)
    return mask;
  if (name == "%laneid") return thread_index(b, 3);
  if (name == "%warpid") return of_warp(b, [](const context& c, s64) { return c.owner->index; });
  if (name == "%nwarpid") return b.constant(64);
  if (name == "%smid")
    return of_warp(b, [](const context& c, s64 count) { return c.parent().slot % count; }, multiprocessors());
  if (name == "%nsmid") return b.constant(multiprocessors());
  if (name == "%cluster_ctarank") return rank_in_cluster(b);
  if (name == "%cluster_nctarank") return size_at(b, offsetof(launch_sizes, cluster_blocks));
  if (name == "%is_explicit_cluster") return size_at(b, offsetof(launch_sizes, is_clustered));
  if (name == "%dynamic_smem_size") return size_at(b, offsetof(launch_sizes, dynamic_shared_bytes));
  if (name == "%total_smem_size") return size_at(b, offsetof(launch_sizes, shared_bytes));
  // Cooperative groups find the grid's barrier here.
  if (name == "%envreg1") return size_at(b, offsetof(launch_sizes, workspace_high));
  if (name == "%envreg2") return size_at(b, offsetof(launch_sizes, workspace_low));
  if (name.starts_with("%envreg") || name == "%gridid" || name == "%clock_hi" || name == "%globaltimer_hi")
    return b.constant(0);
  // It counts reads and not time, so that a wait with a time limit ends, and a run can be repeated.
  if (name.starts_with("%clock") || name.starts_with("%globaltimer"))
    return of_warp<u64>(b, [](const context& c, s64) { return c.state->clock += 1000; });
  static const declaration reserved{.where = space::shared, .name = "%reserved", .bytes = 1024};
  if (name == "%reserved_smem_offset_begin" || name == "%reserved_smem_offset_0" ||
      name == "%reserved_smem_offset_1")
    return b.constant(b.kernel.shared_address(reserved));
  throw unsupported{"the register " + std::string(name)};
}

bool lower_move(builder& b) {
  const std::string_view name = b.name();
  if (name == "mov") {
    lower_mov(b);
  } else if (name == "cvta") {
    lower_cvta(b);
  } else if (name == "isspacep") {
    lower_isspacep(b);
  } else if (name == "getctarank") {
    b.take_space();
    b.write(rank_named(b, b.read(1, b.take_type())));
  } else if (name == "mapa") {
    b.take_space();
    const type as = b.take_type();
    b.write(b(BY_SIZE(as,
                      [](T at, u32 rank) {
                        return (at & ~(T{255} << cluster_shift)) | T{std::min(rank, 254U) + 1}
                                                                       << cluster_shift;
                      }),
              b.read(1, as), b.read(2, b32)));
  } else {
    return false;
  }
  return true;
}

}  // namespace upsweep::sim::ptx
