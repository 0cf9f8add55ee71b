// top_k on a device: from a shape to the kernels that take its rows, and their memory.
#pragma once

#include <upsweep/device/top_k/plan.hpp>
#include <upsweep/device/top_k/sorted_lists.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, class Job>
class top_k_call {
 public:
  top_k_call(context& gpu, const char* verb, const Job& job)
      : gpu_(gpu),
        verb_(verb),
        job_(job),
        planner_{Tuning::top_k(chip_of(gpu)), card_of(gpu),    job.k,
                 bytes_of<typename Job::key>, job.order.width, bytes_of<entry<bits_type>>} {}

  void run(const rows_shape& shape) const { run_equal_strides(shape.outer, {shape.length}); }
  void run(const counted_shape& shape) const { run_equal_strides(1, shape.n); }

  template <class Lengths>
  void run(const padded_shape<Lengths>& shape) const {
    const integer_array lengths(gpu_, verb_, shape.lengths, shape.outer, shape.length);
    run_equal_strides(shape.outer, lengths.first());
  }

  // The host cannot know the segments' lengths, so each kernel provides for as many as it could get.
  template <class Offsets>
  void run(const ragged_shape<Offsets>& shape) const {
    const std::int64_t n = shape.items;
    const std::int64_t segments = shape.table.segments;
    const auto most_rows = [&](std::int64_t length) { return clamp<std::int64_t>(n / length, 1, segments); };
    const int lane_bits = tournament_lane_bits(n / segments);
    std::int64_t tiny = 64;
    while (tiny < 4 * (n / segments) &&
           planner_.plan_for(2 * tiny, {most_rows(2 * tiny)}).route == top_k_route::tournament)
      tiny *= 2;
    std::int64_t small = tiny;
    while (small < n && planner_.bands_for(2 * small, planner_.key_bytes, {most_rows(2 * small)}).is_small)
      small *= 2;
    std::int64_t large = small;
    while (large < n && planner_.plan_for(2 * large, {most_rows(2 * large), most_rows(small + 1)}).route <=
                            top_k_route::direct)
      large *= 2;

    const integer_array offsets(gpu_, verb_, shape.table.offsets, segments + 1, n);
    const std::int64_t limits[] = {tiny, small, large, larger(large, n)};
    std::int64_t most[3];
    for (int c = 0; c < 3; ++c)
      most[c] = limits[c] < limits[c + 1] ? smaller(segments, n / (limits[c] + 1)) : 0;
    const lease memory = temporary<claimed_row>(gpu_, verb_, 2 + most[0] + most[1] + most[2]);
    auto* const words = memory.as<std::uint64_t>();
    require_success(verb_, backend::zero(words, 2 * sizeof(claimed_row), gpu_.stream()));
    const row_table table{segments, offsets.first(), words + 3};
    items<row_class, 3> classes;
    claimed_row* claimed = memory.as<claimed_row>() + 2;
    for (int c = 0; c < 3; claimed += most[c++])
      classes[c] = {table, limits[c], smaller(limits[c + 1], n), most[c], words + c, claimed};

    for_each_index(gpu_, verb_, segments + 1,
                   claim_rows<Offsets>{shape.table, n, classes, planner_.part_bits(n), words + 3,
                                       prepare_fault(gpu_, verb_, wrong_offset)});
    hold(table, static_cast<int>(tiny), lane_bits);
    for (int c = 0; c < 2; ++c)
      if (most[c] > 0)
        write(classes[c],
              planner_.bands_for(classes[c].longest, planner_.key_bytes,
                                 {smaller(most_rows(limits[c + 1]), most[c]), most[c]}),
              {});
    if (most[2] > 0) narrow(classes[2], planner_.plan_for(n, {1, most[2]}, false), n);
  }

  // Public, since nvcc may name it in a kernel's stub.
  using keys_type = decltype(Job::keys);

 private:
  using bits_type = typename Job::bits_type;

  void run_equal_strides(std::int64_t count, const length& first) const {
    const row_table table{count, first, nullptr, job_.row_gap};
    const std::int64_t longest = table.first.capacity;
    const row_class rows{table, -1, longest, table.count};
    const top_k_plan plan = planner_.plan_for(longest, {table.count});
    if (plan.route == top_k_route::tournament)
      return hold(table, static_cast<int>(longest), tournament_lane_bits(longest));
    if (plan.route == top_k_route::direct) return write(rows, plan.bands, {});
    narrow(rows, plan, table.count * longest);
  }

  void hold(const row_table& table, int longest, int lane_bits) const {
    launch_blocks(gpu_, verb_, divide_up<std::int64_t>(table.count, tournament_threads >> lane_bits),
                  {tournament_threads},
                  lane_bits == 5 ? hold_tournaments<true, Job> : hold_tournaments<false, Job>, job_, table,
                  longest, lane_bits);
  }

  void write(const row_class& rows, const band_launch& launch, const row_lists<bits_type>& lists) const {
    // Claimed rows may be far fewer than the most, and an idle block takes time too.
    const std::int64_t spread = rows.claims != nullptr ? 32 * planner_.at_hand.multiprocessors : most_blocks;
    const band_limits& limits = launch.limits;
    const std::int64_t at_once =
        limits.parts > 1 ? rows.most_rows : clamp<std::int64_t>(spread / limits.bands, 1, rows.most_rows);
    const std::int64_t blocks = at_once * limits.bands * limits.parts;
    const lease counters = limits.parts > 1 ? gpu_.detail_scratch().counters(verb_) : lease{};
    const lease gathered =
        temporary<entry<bits_type>>(gpu_, verb_, limits.parts > 1 ? at_once * limits.bands * limits.room : 0);
    const band_plan<bits_type> plan{rows,
                                    lists,
                                    limits,
                                    launch.expected,
                                    static_cast<unsigned>(at_once),
                                    counters.as<std::uint64_t>(),
                                    gathered.as<entry<bits_type>>()};
    const int bytes = limits.room * (planner_.entry_bytes + entry_spare_bytes);
    with_chip(gpu_, [&](auto which) {
      constexpr block_policy small = Tuning::top_k(decltype(which)::value).small;
      constexpr block_policy large = Tuning::top_k(decltype(which)::value).large;
      launch_blocks(gpu_, verb_, blocks, {launch.is_small ? small.threads : large.threads, bytes, true},
                    launch.is_small ? write_bands<small.threads, small.resident, Job>
                                    : write_bands<large.threads, large.resident, Job>,
                    job_, plan);
    });
  }

  // `items` is the most that the rows have together.
  void narrow(const row_class& rows, const top_k_plan& route, std::int64_t items) const {
    const top_k_policy& policy = planner_.policy;
    const int part_bits = planner_.part_bits(items);
    const auto parts_of = [&](std::int64_t length) { return ((length - 1) >> part_bits) + 1; };
    const row_cuts cuts{rows, static_cast<int>(((rows.longest - 1) >> policy.piece_bits) + 1),
                        policy.piece_bits, part_bits, static_cast<unsigned>(parts_of(rows.longest))};
    narrowing<keys_type> plan{job_.keys,
                              job_.order,
                              job_.k,
                              cuts,
                              {nullptr, nullptr, route.list_room},
                              planner_.list_sampling(),
                              route.spacing,
                              nullptr,
                              nullptr};
    const bool is_sorted = route.route == top_k_route::sorted;
    const std::int64_t piece = smaller(rows.longest, std::int64_t{1} << policy.piece_bits);
    if (is_sorted && route.list_room == piece) return write_sorted_lists<Tuning>(gpu_, verb_, job_, plan);

    const std::int64_t lists = rows.most_rows * cuts.pieces;
    const bool searches = job_.k > 1 && (is_sorted || rows.longest >= policy.shared_from);
    const int bins = searches ? 4 * policy.large.threads : 0;
    const std::int64_t samples = route.spacing != 0 ? lists * policy.most_samples : 0;
    const lease states = temporary<list_state<bits_type>>(gpu_, verb_, lists);
    const lease entries = temporary<entry<bits_type>>(gpu_, verb_, lists * route.list_room + samples);
    const lease counts = temporary<word>(gpu_, verb_, lists * bins);
    plan.lists = {states.as<list_state<bits_type>>(), entries.as<entry<bits_type>>(), route.list_room};
    plan.samples = plan.lists.entries + lists * route.list_room;
    plan.digit_counts = counts.as<word>();

    const std::int64_t parts = smaller(rows.most_rows * cuts.parts_each, parts_of(items) + rows.most_rows);
    for_each_index(gpu_, verb_, samples, draw_deep_sample<keys_type>{plan});
    with_chip(gpu_, [&](auto which) {
      constexpr int threads = Tuning::top_k(decltype(which)::value).large.threads;
      constexpr block_policy block = Tuning::top_k(decltype(which)::value).narrowing;
      launch_blocks(gpu_, verb_, lists, {threads, policy.most_samples * planner_.entry_bytes, true},
                    start_lists<threads, keys_type>, plan, bins);
      const auto fill = fill_lists<block.threads, block.resident, keys_type>;
      launch_blocks(gpu_, verb_, parts, {block.threads}, fill, plan, false);
      if (!searches) return;
      // The search ends once a digit has no more entries than the list has to spare.
      constexpr int bin_bits = radix_select<threads, bits_type>::bin_bits;
      const int spare_bits = highest_one(larger<std::int64_t>(route.list_room - job_.k, 1));
      const int steps = divide_up(job_.order.width, bin_bits) +
                        divide_up(larger(bit_width(piece - 1) - spare_bits, 1), bin_bits);
      const std::int64_t blocks =
          smaller<std::int64_t>(parts, block.resident * planner_.at_hand.multiprocessors);
      for (int step = 0; step < steps; ++step)
        launch_blocks(gpu_, verb_, blocks, {threads}, search_missed_rows<threads, keys_type>, plan);
      launch_blocks(gpu_, verb_, blocks, {block.threads}, fill, plan, true);
    });
    if (is_sorted) return write_sorted_lists<Tuning>(gpu_, verb_, job_, plan);
    write(rows, route.bands, plan.lists);
  }

  context& gpu_;
  const char* verb_;
  const Job& job_;
  top_k_planner planner_;
};

template <class Context, class Job, class Shape, if_context<Context> = true>
void run_top_k(Context& gpu, const char* verb, const Job& job, const Shape& shape) {
  top_k_call<typename Context::tuning, Job>(gpu, verb, job).run(shape);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
