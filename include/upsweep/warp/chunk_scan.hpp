// The promised order over the neighbouring items that one thread scans, which it reads twice, a packet at a
// time.
//
// read(packet) gives a packet's values. `count` says how many items there are, and the operator meets no
// others unless `AllowsPadding`.
#pragma once

#include <upsweep/core/fast_path.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class T, int PacketItems, int Packets, bool AllowsPadding>
struct chunk_scan {
  using packet_values = items<T, PacketItems>;

  // The balanced tree of a full chunk. It measures the chunk on the way.
  template <class Read, class Count, class Op>
  static UPSWEEP_DEVICE T total(const Read& read, Count count, const Op& op, reach_test<T>& range) {
    const T quick = total_in_reach(read, count, op, range);
    if constexpr (has_fast_path<T>) {
      if (!range.passes()) return total_out_of_reach(read, count, op);
    }
    return quick;
  }

  // Right if the chunk passes the test.
  template <class Read, class Count, class Op, class Test>
  static UPSWEEP_DEVICE T total_in_reach(const Read& read, Count count, const Op& op, Test& range) {
    auto totals = blank<items<T, Packets>>();
    UPSWEEP_UNROLL
    for (int packet = 0; packet < Packets; ++packet) {
      packet_values x = read(packet);
      range.add(x);
      up_sweep(x, real(count - packet * PacketItems), range.fast(op));
      totals[packet] = x[PacketItems - 1];
    }
    up_sweep(totals, real(count) / PacketItems, range.fast(op));
    return totals[Packets - 1];
  }

  template <class Read, class Count, class Op>
  static UPSWEEP_DEVICE T total_out_of_reach(const Read& read, Count count, const Op& op) {
    auto open = blank<open_subtrees>();
    UPSWEEP_KEEP_ROLLED
    for (int packet = 0; packet < Packets && (packet + 1) * PacketItems <= count; ++packet) {
      packet_values x = read(packet);
      with_operator_for(x, op,
                        [&](const auto& own, const auto& /*test*/) { up_sweep(x, every_item{}, own); });
      push(open, packet, x[PacketItems - 1], op);
    }
    return open[levels];
  }

  template <class Read>
  static UPSWEEP_DEVICE reach_test<T> measure(const Read& read, int count) {
    reach_test<T> range;
    UPSWEEP_KEEP_ROLLED
    for (int packet = 0; has_fast_path<T> && packet * PacketItems < count; ++packet) range.add(read(packet));
    return range;
  }

  // Calls finish(packet, the result before it, its results, its values). `after` is the last result, where
  // that comes from above.
  template <class Read, class Count, bool Certain, class Op, class Finish>
  static UPSWEEP_DEVICE void scan(const Read& read, Count count, const prefix<T, Certain>& before,
                                  const prefix<T, false>& after, const Op& op, const reach_test<T>& range,
                                  const Finish& finish) {
    if (range.passes()) {
      scan_in_reach(read, count, range.in_band(before), after, range.fast(op), finish);
    } else if constexpr (has_fast_path<T>) {
      scan_out_of_reach(read, count, before, after, op, finish);
    }
  }

 private:
  static constexpr int levels = log2_up(Packets);

  // Before packet 6 (binary 110), level 2 holds the total of packets 0 to 3, and level 1 that of packets 4
  // and 5.
  using open_subtrees = items<T, levels + 1>;

  template <class Count>
  static UPSWEEP_DEVICE auto real(Count count) {
    return count_if_it_matters<!AllowsPadding>(count);
  }

  // Both sweeps in one walk, so that nothing of the first reading is held while the tile waits.
  template <class Read, class Count, bool Certain, class Op, class Finish>
  static UPSWEEP_DEVICE void scan_in_reach(const Read& read, Count count, const prefix<T, Certain>& before,
                                           const prefix<T, false>& after, const Op& op,
                                           const Finish& finish) {
    auto subtrees = blank<items<T, Packets>>();
    auto results = subtrees;
    UPSWEEP_UNROLL
    for (int packet = 0; packet < Packets; ++packet) {
      if (!(packet * PacketItems < count)) break;
      const auto left = real(count - packet * PacketItems);
      const packet_values own_values = read(packet);
      auto x = own_values;
      up_sweep(x, left, op);
      if (PacketItems <= left) {
        subtrees[packet] = x[PacketItems - 1];
        UPSWEEP_UNROLL
        for (int span = 1; span < Packets; span *= 2)
          if ((packet + 1) % (2 * span) == 0)
            subtrees[packet] = op(subtrees[packet - span], subtrees[packet]);
        const int start = packet & (packet + 1);
        results[packet] =
            start == 0 ? before.then(op, subtrees[packet]) : op(results[start - 1], subtrees[packet]);
        if (packet == Packets - 1 && after.present) results[packet] = after.value;
      }
      const auto previous = packet == 0 ? before : prefix<T, Certain>{results[larger(packet - 1, 0)], true};
      down_sweep(x, left, bounds<T, Certain>{previous, results[packet]}, op);
      finish(packet, previous.value, x, own_values);
    }
  }

  // ---- Short loops for a chunk whose product may leave the range. Its packets' products seldom do.
  // ----

  template <class Op>
  static UPSWEEP_DEVICE void push(open_subtrees& open, int packet, T total, const Op& op) {
    const int closed = lowest_one(~packet);
    UPSWEEP_UNROLL
    for (int level = 0; level <= levels; ++level) {
      if (level < levels && level < closed) total = op(open[level], total);
      if (level == closed) open[level] = total;
    }
  }

  template <class Read, class Count, bool Certain, class Op, class Finish>
  static UPSWEEP_DEVICE void scan_out_of_reach(const Read& read, Count count, const prefix<T, Certain>& start,
                                               const prefix<T, false>& after, const Op& op,
                                               const Finish& finish) {
    auto open = blank<open_subtrees>();
    auto before = start;
    UPSWEEP_KEEP_ROLLED
    for (int packet = 0; packet < Packets && packet * PacketItems < count; ++packet) {
      const auto left = real(count - packet * PacketItems);
      const packet_values own_values = read(packet);
      auto x = own_values;
      with_operator_for(own_values, op, [&](const auto& own, const auto& test) {
        up_sweep(x, left, own);
        down_sweep(x, left, bounds<T, Certain>{test.in_band(before), x[PacketItems - 1]}, own);
      });
      const T previous = before.value;
      if (PacketItems <= left) {
        push(open, packet, x[PacketItems - 1], op);
        before = start;
        UPSWEEP_UNROLL
        for (int level = levels; level >= 0; --level)
          if (((packet + 1) >> level & 1) != 0) before.append(op, open[level]);
        x[PacketItems - 1] = packet == Packets - 1 && after.present ? after.value : before.value;
      }
      finish(packet, previous, x, own_values);
    }
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
