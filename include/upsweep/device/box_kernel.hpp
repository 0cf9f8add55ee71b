// The scan of one box: up through a thread's chunk and its column, across boxes, and down again.
#pragma once

#include <upsweep/core/scan_job.hpp>
#include <upsweep/device/box_column.hpp>
#include <upsweep/device/chunk.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// An item's place in shared memory, which its output takes over.
template <class Job>
struct box_slot {
  using in_item = item_t<typename Job::in_type>;
  using out_item = std::conditional_t<Job::writes_along_the_row, item_t<typename Job::out_type>, char>;

  alignas(larger(alignof(in_item),
                 alignof(out_item))) unsigned char bytes[larger(sizeof(in_item), sizeof(out_item))];

  UPSWEEP_DEVICE in_item& in() { return *reinterpret_cast<in_item*>(bytes); }
  UPSWEEP_DEVICE out_item& out() { return *reinterpret_cast<out_item*>(bytes); }
};

// Up to a chunk of one line's items, `spacing` slots apart.
template <class Job, class Shape, class Op>
struct box_chunk {
  using value = typename Job::value;
  static constexpr int run = Shape::run;
  using chunk = chunk_scan<value, run, Shape::chunk / run, Job::is_unobservable>;

  const Job& job;
  const Op& op;
  box_slot<Job>* slots;
  int spacing;
  int count;
  std::int64_t line;
  bool starts_line;
  bool ends_line;

  // Of a full chunk, which it also measures.
  UPSWEEP_DEVICE value total(reach_test<value>& range) const {
    return chunk::total([&](int r) { return enter(r, every_item{}); }, every_item{}, op, range);
  }

  UPSWEEP_DEVICE reach_test<value> measure() const {
    return chunk::measure([&](int r) { return enter(r, count - r * run); }, count);
  }

  // `after` is the last result, if it comes from above.
  template <bool Certain>
  UPSWEEP_DEVICE void scan(const reach_test<value>& range, const prefix<value, Certain>& before,
                           const prefix<value, false>& after, std::int64_t length) const {
    const auto finish = [&](int r, const value& previous, const items<value, run>& x,
                            const items<value, run>& entered) {
      const int left = count - r * run;
      if constexpr (Job::writes_along_the_row) leave(r, left, to_exclusive(x, previous), x, entered);
      if (Job::writes_totals && ends_line && left <= run)
        job.write_total(device_access{}, line, length, pick(x, left - 1));
    };
    chunk::scan([&](int r) { return enter(r, count - r * run); }, count, before, after, op, range, finish);
  }

 private:
  template <class Count>
  UPSWEEP_DEVICE items<value, run> enter(int r, Count left) const {
    auto x = blank<items<value, run>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < run; ++k)
      if (k == 0 || k < left)
        x[k] = job.enter(slots[(r * run + k) * spacing].in(), {starts_line && r + k == 0, line, 0},
                         device_access{});
    return x;
  }

  UPSWEEP_DEVICE void leave(int r, int left, const items<value, run>& before, const items<value, run>& after,
                            const items<value, run>& entered) const {
    UPSWEEP_UNROLL
    for (int k = 0; k < run; ++k)
      if (k == 0 || k < left)
        slots[(r * run + k) * spacing].out() = job.template leave<item_t<typename Job::out_type>>(
            before[k], after[k], entered[k], starts_line && r + k == 0);
  }
};

// The size of a value that a box is shaped for. An exponent is left out, as a thread's own items have none.
template <class Value>
inline constexpr int boxed_bytes =
    has_fast_path<Value> ? power_of_two_down(bytes_of<Value> - 1) : bytes_of<Value>;

template <class Job, class Tuning>
struct box_shape_for {
  static constexpr int slot = bytes_of<box_slot<Job>>;
  static constexpr int value = boxed_bytes<typename Job::value>;
  static constexpr int chunk =
      power_of_two_down(smaller(Tuning::box_thread_bytes / slot, Tuning::box_thread_bytes * 4 / value));
  // A block has 48 KB, and large items leave room for few threads beside the look-back's blocks.
  static constexpr int room = (46 << 10) - larger(33 * value, 33 * 32 * 4);
  static constexpr int threads =
      smaller(int{Tuning::box_threads}, power_of_two_down(room / ((chunk | 1) * slot + value)));
  using type = box_shape<threads, chunk, power_of_two_down(threads / 8 / divide_up(int{value}, 4))>;
};

struct box_prefetch {
  int boxes;
  double items_each;
};

// `AreRows` is a promise that `inner` is 1 and that no line looks back.
template <class Shape, int RadixBits, bool Reversed, bool AreRows, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(larger(int{Shape::threads}, warp_width),
                                      boxed_bytes<typename Job::value> > 8   ? 2
                                      : has_fast_path<typename Job::value>   ? 3
                                      : boxed_bytes<typename Job::value> > 4 ? 4
                                                                             : 5)
    scan_boxes(Job job, box_layout layout, box_prefetch ahead, tile_cells cells) {
  using value = typename Job::value;
  auto* const slots = static_cast<box_slot<Job>*>(backend::launch_shared_memory());
  __shared__ as_words<value> totals[larger(int{Shape::threads}, warp_width)];

  const box_column<Shape, Reversed, AreRows> column(layout, draw_tile(cells.ticket));
  const int last_box = AreRows ? 0 : static_cast<int>(layout.boxes_down) - 1;
  const int chunks = static_cast<int>(layout.chunks.value);
  const tile_role<RadixBits> role(cells.pass, column.down, last_box,
                                  column.rows == static_cast<int>(layout.rows.value),
                                  column.down == last_box || Job::writes_along_the_row);
  if (role.is_idle()) return;

  if (ahead.boxes != 0 && threadIdx.x == 0) column.prefetch(job.in, ahead.boxes, ahead.items_each);
  column.for_each_item([&](int place, std::int64_t position) {
    request_item<sizeof(box_slot<Job>)>(slots[place].in(), job.in, position);
  });
  backend::wait_for_copies();
  backend::sync_block();

  const auto op = on_this_device(job.op);
  const auto chunk_at = [&](int number, int slab, int index) {
    const int left = slab < column.slabs ? column.rows - index * Shape::chunk : 0;
    return box_chunk<Job, Shape, plain_t<decltype(op)>>{
        job,
        op,
        slots + number * layout.pitch * column.width() + column.index,
        column.width(),
        smaller(left, int{Shape::chunk}),
        column.line(slab),
        column.down == 0 && index == 0,
        column.down == last_box && left <= Shape::chunk};
  };

  // Lines of one chunk need nothing from other threads, and a thread may have several.
  const int slab = layout.chunks.divide(column.rank);
  const int index = column.rank - slab * chunks;
  auto before = job.start();
  prefix<value, false> after{blank<value>()};
  const bool is_full = chunks > 1 && slab < column.slabs && column.rows >= (index + 1) * Shape::chunk;
  reach_test<value> range;
  if (chunks > 1) {
    const auto chunk = chunk_at(column.rank, slab, index);
    const chunk_tree<value> tree{totals + (static_cast<int>(threadIdx.x) - index * column.width()),
                                 column.width(), index};
    tree.up_sweep(is_full ? chunk.total(range) : after.value, is_full, chunks, op);
    if constexpr (!AreRows) {
      if (last_box > 0) {
        const auto ends = column.look_back(cells, role, tree, job.start(), op);
        before = ends.before;
        after = {ends.after, index == chunks - 1};
      }
    }
    if (!role.looks_back) return;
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
