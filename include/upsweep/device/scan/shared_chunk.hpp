// Up to a chunk of one line's items, which one thread scans where they lie in shared memory.
#pragma once

#include <upsweep/core/scan_job.hpp>
#include <upsweep/device/tile/access.hpp>
#include <upsweep/warp/chunk_scan.hpp>
#include <upsweep/warp/lane_tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// slots.in(k) is the chunk's item k, and slots.put(k, x) takes its output.
template <class Job, class TileShape, class Slots>
struct shared_chunk {
  using value = typename Job::value;
  static constexpr int packet_items = TileShape::packet_items;
  using chunk = chunk_scan<value, packet_items, TileShape::chunk / packet_items, Job::allows_padding>;

  const Job& job;
  Slots slots;
  int count;
  std::int64_t line;
  bool starts_line;
  bool ends_line;

  // Of a full chunk, which it also measures.
  UPSWEEP_DEVICE value total(reach_test<value>& range) const {
    return chunk::total([&](int packet) { return read(packet, every_item{}); }, every_item{},
                        on_this_device(job.op), range);
  }

  // The same, sooner where factors are about 1 at most, and not zero.
  UPSWEEP_DEVICE value total_of_likely_gates(reach_test<value>& range) const {
    if constexpr (extends_results<value>) {
      const auto read_packet = [&](int packet) { return read(packet, every_item{}); };
      gate_test<value, TileShape::chunk> gates;
      const value quick = chunk::total_in_reach(read_packet, every_item{}, on_this_device(job.op), gates);
      range = gates.reach_with(quick);
      if (!range.passes()) range = measure();
      return range.passes() ? quick
                            : chunk::total_out_of_reach(read_packet, every_item{}, on_this_device(job.op));
    } else {
      return total(range);
    }
  }

  UPSWEEP_DEVICE reach_test<value> measure() const {
    return chunk::measure([&](int packet) { return read(packet, count - packet * packet_items); }, count);
  }

  // `after` is the last result, if it comes from above.
  template <bool Certain>
  UPSWEEP_DEVICE void scan(const reach_test<value>& range, const prefix<value, Certain>& before,
                           const prefix<value, false>& after, std::int64_t length) const {
    const auto finish = [&](int packet, const value& previous, const items<value, packet_items>& x,
                            const items<value, packet_items>& own) {
      const int left = count - packet * packet_items;
      if constexpr (Job::writes_along_the_row) put(packet, left, to_exclusive(x, previous), x, own);
      if (Job::writes_totals && ends_line && left <= packet_items)
        job.write_total(device_access{}, line, length, pick(x, left - 1));
    };
    chunk::scan([&](int packet) { return read(packet, count - packet * packet_items); }, count, before, after,
                on_this_device(job.op), range, finish);
  }

  // For less than a full chunk that ends its line. Each binary digit of `count` is a subtree that needs no
  // test for any item, which is quicker where neighbouring lanes have few items.
  template <int Size = TileShape::chunk / 2, bool Certain>
  UPSWEEP_DEVICE void scan_by_subtrees(prefix<value, Certain> result) const {
    if constexpr (Size == 0) {
      job.write_total(device_access{}, line, 0, result.value);
    } else {
      shared_chunk rest = *this;
      if ((count & Size) != 0) {
        result = {scan_subtree<Size>(result), true};
        rest.slots.skip(Size);
        rest.starts_line = false;
      }
      rest.template scan_by_subtrees<Size / 2>(result);
    }
  }

 private:
  // Returns the result after the first `Size` items.
  template <int Size, bool Certain>
  UPSWEEP_DEVICE value scan_subtree(const prefix<value, Certain>& before) const {
    constexpr int size = smaller(Size, int{packet_items});
    using values = items<value, size>;
    value last = before.value;
    chunk_scan<value, size, Size / size, true>::scan(
        [&](int packet) { return read<size>(packet, every_item{}); }, every_item{}, before, {blank<value>()},
        on_this_device(job.op), {},
        [&](int packet, const value& previous, const values& x, const values& own) {
          if constexpr (Job::writes_along_the_row) put(packet, size, to_exclusive(x, previous), x, own);
          last = x[size - 1];
        });
    return last;
  }

  template <int Size = packet_items, class Count>
  UPSWEEP_DEVICE items<value, Size> read(int packet, Count left) const {
    auto x = blank<items<value, Size>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < Size; ++k)
      if (k == 0 || k < left)
        x[k] = job.to_accumulator(slots.in(packet * Size + k), {starts_line && packet + k == 0, line},
                                  device_access{});
    return x;
  }

  template <int Size>
  UPSWEEP_DEVICE void put(int packet, int left, const items<value, Size>& before,
                          const items<value, Size>& after, const items<value, Size>& own) const {
    UPSWEEP_UNROLL
    for (int k = 0; k < Size; ++k)
      if (k == 0 || k < left)
        slots.put(packet * Size + k, job.template to_output<item_t<typename Job::out_type>>(
                                         before[k], after[k], own[k], starts_line && packet + k == 0));
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
