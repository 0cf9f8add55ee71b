// The rows of a top_k. Every shape comes to the same types, so that one set of kernels serves them all.
#pragma once

#include <upsweep/core/top_k_job.hpp>
#include <upsweep/device/runtime/launch.hpp>
#include <upsweep/device/tile/access.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct row_table {
  std::int64_t count;
  length first;  // the first length or offset, where the device has them, and the most that one can be
  const std::uint64_t* has_wrong_offsets = nullptr;  // null unless they are offsets
  std::int64_t gap = 0;

  UPSWEEP_INLINE bool is_ragged() const { return has_wrong_offsets != nullptr; }
  UPSWEEP_DEVICE bool is_wrong() const { return is_ragged() && *has_wrong_offsets != 0; }

  UPSWEEP_DEVICE row_span span(std::int64_t row) const {
    if (!is_ragged()) return {row, row * (first.capacity + gap), number(row)};
    return {row, number(row), number(row + 1) - number(row)};
  }

 private:
  UPSWEEP_DEVICE std::int64_t number(std::int64_t i) const {
    length one = first;
    if (one.count == nullptr) return one.capacity;
    one.count = static_cast<const char*>(one.count) + i * one.count_bytes;
    return one.get();
  }
};

// Lengths or offsets as an array of integers, to which any other view is copied.
class integer_array {
 public:
  template <class View>
  integer_array(context& gpu, const char* verb, const View& view, std::int64_t count, std::int64_t most)
      : copy_(temporary<item_t<View>>(gpu, verb, is_array<View> ? 0 : count)),
        first_{most, copy_.as<void>(), bytes_of<item_t<View>>, std::is_signed_v<item_t<View>>} {
    if constexpr (is_array<View>) {
      first_.count = view.data;
    } else {
      for_each_index(gpu, verb, count, copy_item<View>{view, copy_.as<item_t<View>>()});
    }
  }

  const length& first() const { return first_; }

  template <class View>
  struct copy_item {
    View in;
    item_t<View>* out;

    UPSWEEP_DEVICE void operator()(std::int64_t i) const { out[i] = device_access{}.read(in, i); }
  };

 private:
  lease copy_;
  length first_;
};

struct claimed_row {
  std::int64_t number;
  std::int64_t first_part;
};

// The rows that one kernel takes: all of the table, or the segments of some lengths, which have claimed a
// place. The host knows only how many there may be.
struct row_class {
  row_table table;
  std::int64_t longer_than;
  std::int64_t longest;
  std::int64_t most_rows;
  std::uint64_t* claims = nullptr;  // rows in the upper half, and their parts in the lower
  claimed_row* claimed = nullptr;

  UPSWEEP_DEVICE std::int64_t size() const {
    return claims == nullptr ? most_rows : table.is_wrong() ? 0 : static_cast<std::int64_t>(*claims >> 32);
  }
  UPSWEEP_DEVICE row_span span(std::int64_t i) const {
    return table.span(claims == nullptr ? i : claimed[i].number);
  }
};

// Checks one offset, and claims a place for the segment that ends there.
template <class Offsets>
struct claim_rows {
  segment_table<Offsets> offsets;
  std::int64_t n;
  items<row_class, 3> classes;  // of which only the last is cut into parts
  int part_bits;
  std::uint64_t* has_wrong_offsets;
  fault wrong;

  UPSWEEP_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t begin = offsets.start(device_access{}, larger<std::int64_t>(index - 1, 0));
    const std::int64_t end = offsets.start(device_access{}, index);
    if (offsets.is_wrong(index, begin, end, n)) {
      wrong.report(index);
      backend::store_relaxed(has_wrong_offsets, 1);
    } else if (begin >= 0) {
      UPSWEEP_UNROLL
      for (int c = 0; c < 3; ++c) {
        const row_class& rows = classes[c];
        if (end - begin <= rows.longer_than || end - begin > rows.longest) continue;
        const std::int64_t parts = c == 2 ? ((end - begin - 1) >> part_bits) + 1 : 0;
        const std::uint64_t before = backend::add(rows.claims, (std::uint64_t{1} << 32) + parts);
        if (static_cast<std::int64_t>(before >> 32) < rows.most_rows)
          rows.claimed[before >> 32] = {index - 1, static_cast<word>(before)};
      }
    }
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
