// The scan of one batched tile, in which a block takes several short rows, or several columns, at once.
#pragma once

#include <upsweep/device/scan/batched_column.hpp>
#include <upsweep/device/scan/batched_tree.hpp>
#include <upsweep/device/scan/shared_chunk.hpp>
#include <upsweep/device/tile/scheduler.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// An item's place in shared memory, which its output takes over.
template <class Job>
struct batched_slot {
  using in_item = item_t<typename Job::in_type>;
  using out_item = std::conditional_t<Job::writes_along_the_row, item_t<typename Job::out_type>, char>;

  alignas(in_item) alignas(out_item) unsigned char bytes[larger(sizeof(in_item), sizeof(out_item))];

  UPSWEEP_DEVICE in_item& in() { return *reinterpret_cast<in_item*>(bytes); }
  UPSWEEP_DEVICE out_item& out() { return *reinterpret_cast<out_item*>(bytes); }
};

template <class Job>
struct spaced_slots {
  batched_slot<Job>* first;
  int spacing;

  UPSWEEP_DEVICE auto& in(int k) const { return first[k * spacing].in(); }
  template <class Item>
  UPSWEEP_DEVICE void put(int k, const Item& x) const {
    first[k * spacing].out() = x;
  }
};

struct batched_prefetch {
  int tiles;
  double items_each;
};

// `AreRows` is a promise that `inner` is 1 and that no line looks back.
template <class TileShape, bool Reversed, bool AreRows, class Job>
class batched_agent {
  using value = typename Job::value;
  using column_type = batched_column<TileShape, Reversed, AreRows>;
  using look_back_type = column_look_back<column_type, value, TileShape::radix_bits>;

 public:
  using shape = TileShape;
  static constexpr int most_threads = larger(int{TileShape::threads}, warp_width);

  struct storage {
    as_words<value> totals[most_threads];
  };

  // The items' slots come with the launch, and then what each column's look-back needs.
  static int launch_bytes(const batched_layout& layout) {
    const auto columns = static_cast<int>(layout.tiles_down > 1 ? layout.width.value : 0);
    return slot_bytes(layout) + columns * bytes_of<typename look_back_type::storage>;
  }

  UPSWEEP_DEVICE batched_agent(storage& shared, const Job& job, const batched_layout& layout, int tile,
                               int pass)
      : shared_(shared),
        job_(job),
        layout_(layout),
        column_(layout, tile),
        plan_(pass, column_.down, last_tile(), column_.rows == static_cast<int>(layout.rows.value),
              column_.down == last_tile() || Job::writes_along_the_row) {}

  UPSWEEP_DEVICE void consume(const tile_states& states, const batched_prefetch& ahead) {
    if (plan_.is_idle()) return;
    load(ahead);
    auto before = job_.start();
    prefix<value, false> after{blank<value>()};
    // Lines of one chunk need nothing from other threads.
    if (chunks() > 1) {
      const chunk_tree<value> tree = reduce();
      if constexpr (!AreRows) {
        if (last_tile() > 0) look_back(states, tree, before, after);
      }
      if (!plan_.looks_back) return;
      if (is_full() && !after.present) after = {tree.fold(before, index() + 1, op()).value, true};
      if (first_chunk().count > 0) before = tree.fold(before, index(), op());
    }
    scan(before, after);
    store();
  }

 private:
  UPSWEEP_DEVICE void load(const batched_prefetch& ahead) const {
    if (ahead.tiles != 0 && threadIdx.x == 0) column_.prefetch(job_.in, ahead.tiles, ahead.items_each);
    if constexpr (moves_in_batches<typename Job::in_type>) {
      share_out(job_.in, fetch_share{});
    } else {
      column_.for_each_item([&](int slot, std::int64_t position) {
        request_item<sizeof(batched_slot<Job>)>(slots()[slot].in(), job_.in, position);
      });
    }
    backend::wait_for_copies();
    backend::sync_block();
  }

  UPSWEEP_DEVICE chunk_tree<value> reduce() {
    const chunk_tree<value> tree{shared_.totals + (static_cast<int>(threadIdx.x) - index() * column_.width()),
                                 column_.width(), index()};
    tree.up_sweep(is_full() ? first_chunk().total(range_) : blank<value>(), is_full(), chunks(), op());
    return tree;
  }

  // Moves `before` from the start of the line to that of the tile. The last chunk also learns its last
  // result.
  template <bool Certain>
  UPSWEEP_DEVICE void look_back(const tile_states& states, const chunk_tree<value>& tree,
                                prefix<value, Certain>& before, prefix<value, false>& after) const {
    auto* const levels = reinterpret_cast<typename look_back_type::storage*>(
        static_cast<char*>(backend::launch_shared_memory()) + slot_bytes(layout_));
    const look_back_type line{column_, levels[column_.index], states, plan_};
    const bool takes_part = column_.slabs > 0 && column_.rank < chunks();
    if (takes_part) line.read_levels(chunks(), tree.subtree_ending_at(chunks() - 1), op());
    if (!plan_.looks_back) return;
    const auto ends = line.share_prefix(takes_part, before, op());
    before = ends.before;
    after = {ends.after, index() == chunks() - 1};
  }

  // Where lines have one chunk, a thread may have several.
  template <bool Certain>
  UPSWEEP_DEVICE void scan(const prefix<value, Certain>& before, const prefix<value, false>& after) const {
    auto chunk = first_chunk();
    if (!Job::writes_along_the_row && !chunk.ends_line) return;
    UPSWEEP_KEEP_ROLLED
    for (int next = slab(); next < column_.slabs; next += column_.stride()) {
      chunk.line = column_.line(next);
      chunk.scan(is_full() ? range_ : chunk.measure(), before, after, layout_.length);
      chunk.slots.first += column_.stride() * layout_.pitch * column_.width();
    }
  }

  UPSWEEP_DEVICE void store() const {
    if constexpr (Job::writes_along_the_row) backend::sync_block();
    if constexpr (moves_in_batches<typename Job::out_type>) {
      share_out(job_.out, deliver_share{});
    } else if constexpr (Job::writes_along_the_row) {
      column_.for_each_item([&](int slot, std::int64_t position) {
        device_access{}.write(job_.out, position, slots()[slot].out());
      });
    }
  }

  template <class View, class Move>
  UPSWEEP_DEVICE void share_out(const View& view, const Move& move) const {
    column_.with_share([&](int count, const auto& position, const auto& slot) {
      for_each_zipped(
          view, [&](int k, int byte) { return slots()[slot(k)].bytes + byte; },
          [&](const auto& one, const auto& place) { move(one, count, position, place); });
    });
  }

  UPSWEEP_DEVICE shared_chunk<Job, TileShape, spaced_slots<Job>> first_chunk() const {
    const int left = slab() < column_.slabs ? column_.rows - index() * TileShape::chunk : 0;
    const int first = column_.rank * layout_.pitch * column_.width() + column_.index;
    const int count = smaller(left, int{TileShape::chunk});
    const bool starts_line = column_.down == 0 && index() == 0;
    const bool ends_line = column_.down == last_tile() && left <= TileShape::chunk;
    return {job_, {slots() + first, column_.width()}, count, column_.line(slab()), starts_line, ends_line};
  }

  static UPSWEEP_INLINE int slot_bytes(const batched_layout& layout) {
    return (layout.slots() * bytes_of<batched_slot<Job>> + 15) & -16;
  }
  static UPSWEEP_DEVICE batched_slot<Job>* slots() {
    return static_cast<batched_slot<Job>*>(backend::launch_shared_memory());
  }
  UPSWEEP_DEVICE auto op() const { return on_this_device(job_.op); }
  UPSWEEP_DEVICE int chunks() const { return static_cast<int>(layout_.chunks.value); }
  // The thread's first slab, and which chunk of that slab's column it has.
  UPSWEEP_DEVICE int slab() const { return layout_.chunks.divide(column_.rank); }
  UPSWEEP_DEVICE int index() const { return column_.rank - slab() * chunks(); }
  UPSWEEP_DEVICE int last_tile() const { return AreRows ? 0 : static_cast<int>(layout_.tiles_down) - 1; }
  UPSWEEP_DEVICE bool is_full() const {
    return chunks() > 1 && slab() < column_.slabs && column_.rows >= (index() + 1) * TileShape::chunk;
  }

  storage& shared_;
  const Job& job_;
  const batched_layout& layout_;
  column_type column_;
  look_back_plan<TileShape::radix_bits> plan_;
  reach_test<value> range_{};
};

template <class Agent, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Agent::most_threads, Agent::shape::resident)
    consume_batched_tiles(Job job, batched_layout layout, batched_prefetch ahead, tile_scheduler scheduler,
                          tile_states states) {
  __shared__ typename Agent::storage storage;
  __shared__ tile_scheduler::storage schedule;
  Agent(storage, job, layout, scheduler.next_tile(schedule), states.pass).consume(states, ahead);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
