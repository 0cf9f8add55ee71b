// The scan of one row on the CPU. Threads total a chunk each, and scan it while it is still in their cache.
#pragma once

#include <upsweep/backend/host_threads.hpp>
#include <upsweep/core/fast_path.hpp>
#include <upsweep/core/scan_job.hpp>
#include <upsweep/host/batches.hpp>
#include <upsweep/host/open_subtrees.hpp>
#include <upsweep/host/vector_operator.hpp>
#include <vector>

namespace upsweep::detail {

// One row: `length` items from `start`.
template <bool Reversed>
struct host_row {
  std::int64_t row;
  std::int64_t start;
  std::int64_t length;

  std::int64_t position(std::int64_t i) const { return start + (Reversed ? length - 1 - i : i); }
  item_series from(std::int64_t i) const { return {position(i), Reversed ? -1 : 1}; }
};

template <class Job, class Row>
class host_scan {
  using value = typename Job::value;
  using start_type = decltype(std::declval<Job>().start());
  static constexpr bool is_certain = std::is_same_v<start_type, prefix<value, true>>;
  using subtrees_type = open_subtrees<value, is_certain>;
  using bounds_type = bounds<value, is_certain>;

 public:
  static constexpr int packet =
      has_fast_path<value> ? 16 : clamp(power_of_two_down(128 / bytes_of<value>), 1, 16);
  // Of which a total is taken at once, where no other result is wanted.
  static constexpr int block = combines_in_vectors<Job> ? 128 : packet;
  static constexpr std::int64_t chunk = larger(int{packet}, power_of_two_down((256 << 10) / bytes_of<value>));

  host_scan(const Job& job, const Row& row) : job_(job), row_(row), op_{job.op} {}

  void on_one_thread() const {
    scan_to_the_end(0, job_.start());
    if (row_.length == 0) job_.write_empty_total(host_access{}, row_.row);
  }

  void on_all_threads() const {
    const std::int64_t threads = host_threads();
    if (threads == 1 || row_.length <= 2 * chunk) return on_one_thread();

    const std::int64_t whole = row_.length / chunk;
    const std::int64_t chunks = divide_up(row_.length, chunk);
    subtrees_type earlier(job_.start());
    // Threads meet twice a round, which is slow on a busy machine, so a round is as long as caches allow.
    const std::int64_t most = Job::writes_along_the_row ? threads * 8 : chunks;
    std::vector<bounds_type> ends(smaller(most, chunks), blank<bounds_type>());
    const auto scan_rest = [&] { scan_to_the_end(whole * chunk, earlier.result()); };
    for (std::int64_t done = 0; done < chunks; done += most) {
      // Both steps count a short last chunk, so that a thread has the same chunks in each.
      const std::int64_t round = smaller(most, chunks - done);
      const std::int64_t totalled = smaller(most, whole - done);
      for_each_task(round, [&](std::int64_t t) {
        if (t < totalled) ends[t].after = total_of_chunk((done + t) * chunk);
      });
      for (std::int64_t t = 0; t < totalled; ++t) ends[t] = earlier.push(ends[t].after, op_);
      if constexpr (Job::writes_along_the_row) {
        for_each_task(round, [&](std::int64_t t) {
          t < totalled ? scan_part((done + t) * chunk, chunk, ends[t].before, &ends[t].after) : scan_rest();
        });
      }
    }
    if constexpr (!Job::writes_along_the_row) {
      if (whole < chunks) return scan_rest();
      job_.write_total(host_access{}, row_.row, row_.length, earlier.result().value);
    }
  }

 private:
  using packet_values = items<value, packet>;

  value read(std::int64_t first, int k) const {
    const item_place place{k == 0 && first == 0, row_.row};
    return job_.to_accumulator(host_access{}.read(job_.in, row_.position(first + k)), place, host_access{});
  }

  template <int Size, class Count>
  void read(std::int64_t first, Count count, items<value, Size>& x) const {
    if constexpr (moves_in_batches<decltype(Job::in)>) {
      slot<items<item_t<decltype(Job::in)>, Size>> given;
      read_series(job_.in, row_.from(first), count, given.value);
      for (int k = 0; k < at_most(Size, count); ++k)
        x[k] = job_.to_accumulator(given.value[k], {k == 0 && first == 0, row_.row}, host_access{});
    } else if constexpr (Size == packet && std::is_same_v<Count, every_item>) {
      UPSWEEP_UNROLL
      for (int k = 0; k < Size; ++k) x[k] = read(first, k);
    } else {
      for (int k = 0; k < at_most(Size, count); ++k) x[k] = read(first, k);
    }
  }

  // Calls use(own_values, swept, op, test) with a whole packet before and after its up-sweep, and the fastest
  // operator that is right for it. Compilers copy scaled values slowly, and of those only a head is asked for
  // again.
  template <class Use>
  [[gnu::flatten]] void with_swept_packet(std::int64_t first, const Use& use) const {
    slot<packet_values> x;
    read(first, every_item{}, x.value);
    const std::conditional_t<has_fast_path<value> && !is_flagged<value>, const packet_values&, packet_values>
        own_values = x.value;
    with_operator_for(x.value, op_, [&](const auto& op, const auto& test) {
      up_sweep(x.value, every_item{}, op);
      use(own_values, x.value, op, test);
    });
  }

  // Level by level, in loops that a compiler turns into vector instructions.
  template <int Size, class At>
  static value total_of_levels(const At& at) {
    if constexpr (Size == 1) {
      return at(0);
    } else {
      items<value, Size / 2> pairs;
      for (int k = 0; k < Size / 2; ++k)
        pairs[k] = vector_operator<decltype(Job::op)>{}(at(2 * k), at(2 * k + 1));
      return total_of_levels<Size / 2>([&](int k) { return pairs[k]; });
    }
  }

  [[gnu::flatten]] value total_of_block(std::int64_t first) const {
    slot<value> total;
    if constexpr (combines_in_vectors<Job> && std::is_integral_v<value>) {
      items<value, block> x;
      read(first, every_item{}, x);
      total.value = neutral<value>(job_.op);
      for (int k = 0; k < block; ++k) total.value = job_.op(total.value, x[k]);
    } else if constexpr (combines_in_vectors<Job> && is_array<decltype(Job::in)>) {
      total.value = total_of_levels<block>([&](int k) { return read(first, k); });
    } else if constexpr (combines_in_vectors<Job>) {
      items<value, block> x;
      read(first, every_item{}, x);
      round_in_memory(x);
      total.value = total_of_levels<block>([&](int k) { return x[k]; });
    } else {
      with_swept_packet(first,
                        [&](const packet_values& /*own_values*/, const packet_values& x, const auto& /*op*/,
                            const auto& /*test*/) { total.value = x[packet - 1]; });
    }
    return total.value;
  }

  value total_of_chunk(std::int64_t first) const {
    subtrees_type blocks(job_.start());
    for (std::int64_t i = first; i < first + chunk; i += block) blocks.merge(total_of_block(i), op_);
    return blocks.total();
  }

  // From the start of the row or of a chunk.
  void scan_to_the_end(std::int64_t first, const start_type& before) const {
    if (Job::writes_along_the_row || row_.length - first < block)
      return scan_part(first, row_.length - first, before, nullptr);
    subtrees_type blocks(before);
    for (; first + block <= row_.length; first += block) blocks.push(total_of_block(first), op_);
    if (first < row_.length) return scan_part(first, row_.length - first, blocks.result(), nullptr);
    job_.write_total(host_access{}, row_.row, row_.length, blocks.result().value);
  }

  // `after` is the last item's result, where the part completes a larger subtree than itself.
  void scan_part(std::int64_t first, std::int64_t count, const start_type& before, const value* after) const {
    subtrees_type packets(before);
    const std::int64_t end = first + count;
    std::int64_t i = first;
    for (; i + packet <= end; i += packet) {
      with_swept_packet(
          i, [&](const packet_values& own_values, packet_values& x, const auto& op, const auto& test) {
            bounds_type ends = packets.push(x[packet - 1], op_);
            if (after != nullptr && i + packet == end) ends.after = *after;
            finish(i, every_item{}, own_values, x, {test.in_band(ends.before), ends.after}, op);
          });
    }
    if (i == end) return;
    const int rest = static_cast<int>(end - i);
    auto own_values = blank<packet_values>();
    read(i, rest, own_values);
    auto x = own_values;
    up_sweep(x, rest, op_);
    finish(i, rest, own_values, x, {packets.result(), x[0]}, op_);
  }

  template <class Count, class Op>
  void finish(std::int64_t first, Count count, const packet_values& own_values, packet_values& x,
              const bounds_type& ends, const Op& op) const {
    down_sweep(x, count, ends, op);
    if constexpr (!is_discard<typename Job::out_type>) {
      using item = item_t<typename Job::out_type>;
      slot<items<item, packet>> outputs;
      UPSWEEP_UNROLL
      for (int k = 0; k < packet; ++k) {
        if (!(k < count)) continue;
        const auto output = job_.template to_output<item>(k == 0 ? ends.before.value : x[larger(k - 1, 0)],
                                                          x[k], own_values[k], k == 0 && first == 0);
        if constexpr (moves_in_batches<typename Job::out_type>) {
          outputs.value[k] = output;
        } else {
          host_access{}.write(job_.out, row_.position(first + k), output);
        }
      }
      if constexpr (moves_in_batches<typename Job::out_type>)
        write_series(job_.out, row_.from(first), count, outputs.value);
    }
    if constexpr (Job::writes_totals) {
      const std::int64_t last = row_.length - 1 - first;
      if (last < packet)
        job_.write_total(host_access{}, row_.row, row_.length, pick(x, static_cast<int>(last)));
    }
  }

  // A copy stays in registers past the stores, but converting views are too large to copy for each row.
  std::conditional_t<moves_in_batches<decltype(Job::in)>, const Job&, Job> job_;
  Row row_;
  either_side_operator<decltype(Job::op)> op_;
};

}  // namespace upsweep::detail
