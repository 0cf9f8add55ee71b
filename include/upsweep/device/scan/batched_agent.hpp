// The scan of one batched tile: up through a thread's chunk and its column, across batched tiles, and down
// again.
#pragma once

#include <upsweep/core/scan_job.hpp>
#include <upsweep/device/scan/batched_column.hpp>
#include <upsweep/device/scan/chunk.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// An item's place in shared memory, which its output takes over.
template <class Job>
struct batched_slot {
  using in_item = item_t<typename Job::in_type>;
  using out_item = std::conditional_t<Job::writes_along_the_row, item_t<typename Job::out_type>, char>;

  alignas(larger(alignof(in_item),
                 alignof(out_item))) unsigned char bytes[larger(sizeof(in_item), sizeof(out_item))];

  UPSWEEP_DEVICE in_item& in() { return *reinterpret_cast<in_item*>(bytes); }
  UPSWEEP_DEVICE out_item& out() { return *reinterpret_cast<out_item*>(bytes); }
};

// Up to a chunk of one line's items, `spacing` slots apart.
template <class Job, class TileShape, class Op>
struct batched_chunk {
  using value = typename Job::value;
  static constexpr int packet_items = TileShape::packet_items;
  using chunk = chunk_scan<value, packet_items, TileShape::chunk / packet_items, Job::allows_padding>;

  const Job& job;
  const Op& op;
  batched_slot<Job>* slots;
  int spacing;
  int count;
  std::int64_t line;
  bool starts_line;
  bool ends_line;

  // Of a full chunk, which it also measures.
  UPSWEEP_DEVICE value total(reach_test<value>& range) const {
    return chunk::total([&](int r) { return read(r, every_item{}); }, every_item{}, op, range);
  }

  UPSWEEP_DEVICE reach_test<value> measure() const {
    return chunk::measure([&](int r) { return read(r, count - r * packet_items); }, count);
  }

  // `after` is the last result, if it comes from above.
  template <bool Certain>
  UPSWEEP_DEVICE void scan(const reach_test<value>& range, const prefix<value, Certain>& before,
                           const prefix<value, false>& after, std::int64_t length) const {
    const auto finish = [&](int r, const value& previous, const items<value, packet_items>& x,
                            const items<value, packet_items>& own_values) {
      const int left = count - r * packet_items;
      if constexpr (Job::writes_along_the_row) put_results(r, left, to_exclusive(x, previous), x, own_values);
      if (Job::writes_totals && ends_line && left <= packet_items)
        job.write_total(device_access{}, line, length, pick(x, left - 1));
    };
    chunk::scan([&](int r) { return read(r, count - r * packet_items); }, count, before, after, op, range,
                finish);
  }

 private:
  template <class Count>
  UPSWEEP_DEVICE items<value, packet_items> read(int r, Count left) const {
    auto x = blank<items<value, packet_items>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < packet_items; ++k)
      if (k == 0 || k < left)
        x[k] = job.to_accumulator(slots[(r * packet_items + k) * spacing].in(),
                                  {starts_line && r + k == 0, line, 0}, device_access{});
    return x;
  }

  UPSWEEP_DEVICE void put_results(int r, int left, const items<value, packet_items>& before,
                                  const items<value, packet_items>& after,
                                  const items<value, packet_items>& own_values) const {
    UPSWEEP_UNROLL
    for (int k = 0; k < packet_items; ++k)
      if (k == 0 || k < left)
        slots[(r * packet_items + k) * spacing].out() =
            job.template to_output<item_t<typename Job::out_type>>(before[k], after[k], own_values[k],
                                                                   starts_line && r + k == 0);
  }
};

// The size of a value that a batched tile is shaped for. An exponent is left out, as a thread's own items
// have none.
template <class Value>
inline constexpr int tuned_bytes =
    has_fast_path<Value> ? power_of_two_down(bytes_of<Value> - 1) : bytes_of<Value>;

template <class Job, class Tuning>
struct batched_shape_for {
  static constexpr int slot = bytes_of<batched_slot<Job>>;
  static constexpr int value = tuned_bytes<typename Job::value>;
  static constexpr int chunk =
      power_of_two_down(smaller(Tuning::box_thread_bytes / slot, Tuning::box_thread_bytes * 4 / value));
  // A block has 48 KB, and large items leave room for few threads beside the look-back's blocks.
  static constexpr int room = (46 << 10) - larger(33 * value, 33 * 32 * 4);
  static constexpr int threads =
      smaller(int{Tuning::box_threads}, power_of_two_down(room / ((chunk | 1) * slot + value)));
  using type = batched_shape<threads, chunk, power_of_two_down(threads / 8 / divide_up(int{value}, 4))>;
};

struct batched_prefetch {
  int tiles;
  double items_each;
};

// `AreRows` is a promise that `inner` is 1 and that no line looks back.
template <class TileShape, int RadixBits, bool Reversed, bool AreRows, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(larger(int{TileShape::threads}, warp_width),
                                      tuned_bytes<typename Job::value> > 8   ? 2
                                      : has_fast_path<typename Job::value>   ? 3
                                      : tuned_bytes<typename Job::value> > 4 ? 4
                                                                             : 5)
    scan_batched_tiles(Job job, batched_layout layout, batched_prefetch ahead, tile_states states) {
  using value = typename Job::value;
  auto* const slots = static_cast<batched_slot<Job>*>(backend::launch_shared_memory());
  __shared__ as_words<value> totals[larger(int{TileShape::threads}, warp_width)];

  const batched_column<TileShape, Reversed, AreRows> column(layout, draw_tile(states.ticket));
  const int last_tile = AreRows ? 0 : static_cast<int>(layout.tiles_down) - 1;
  const int chunks = static_cast<int>(layout.chunks.value);
  const look_back_plan<RadixBits> plan(states.pass, column.down, last_tile,
                                       column.rows == static_cast<int>(layout.rows.value),
                                       column.down == last_tile || Job::writes_along_the_row);
  if (plan.is_idle()) return;

  if (ahead.tiles != 0 && threadIdx.x == 0) column.prefetch(job.in, ahead.tiles, ahead.items_each);
  column.for_each_item([&](int place, std::int64_t position) {
    request_item<sizeof(batched_slot<Job>)>(slots[place].in(), job.in, position);
  });
  backend::wait_for_copies();
  backend::sync_block();

  const auto op = on_this_device(job.op);
  const auto chunk_at = [&](int number, int slab, int index) {
    const int left = slab < column.slabs ? column.rows - index * TileShape::chunk : 0;
    return batched_chunk<Job, TileShape, plain_t<decltype(op)>>{
        job,
        op,
        slots + number * layout.pitch * column.width() + column.index,
        column.width(),
        smaller(left, int{TileShape::chunk}),
        column.line(slab),
        column.down == 0 && index == 0,
        column.down == last_tile && left <= TileShape::chunk};
  };

  // Lines of one chunk need nothing from other threads, and a thread may have several.
  const int slab = layout.chunks.divide(column.rank);
  const int index = column.rank - slab * chunks;
  auto before = job.start();
  prefix<value, false> after{blank<value>()};
  const bool is_full = chunks > 1 && slab < column.slabs && column.rows >= (index + 1) * TileShape::chunk;
  reach_test<value> range;
  if (chunks > 1) {
    const auto chunk = chunk_at(column.rank, slab, index);
    const chunk_tree<value> tree{totals + (static_cast<int>(threadIdx.x) - index * column.width()),
                                 column.width(), index};
    tree.up_sweep(is_full ? chunk.total(range) : after.value, is_full, chunks, op);
    if constexpr (!AreRows) {
      if (last_tile > 0) {
        const auto ends = column.look_back(states, plan, tree, job.start(), op);
        before = ends.before;
        after = {ends.after, index == chunks - 1};
      }
    }
    if (!plan.looks_back) return;
    if (is_full && !after.present) after = {tree.fold(before, index + 1, op).value, true};
    if (chunk.count > 0) before = tree.fold(before, index, op);
  }
  UPSWEEP_KEEP_ROLLED
  for (int step = 0; slab + step < column.slabs; step += column.stride()) {
    const auto chunk = chunk_at(column.rank + step, slab + step, index);
    if (Job::writes_along_the_row || chunk.ends_line)
      chunk.scan(is_full ? range : chunk.measure(), before, after, layout.length);
  }

  if constexpr (Job::writes_along_the_row) {
    backend::sync_block();
    column.for_each_item([&](int place, std::int64_t position) {
      device_access{}.write(job.out, position, slots[place].out());
    });
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
