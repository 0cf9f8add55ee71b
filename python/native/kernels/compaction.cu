// Compaction by a mask, and grouping.
#include "items.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

template <class T>
struct run_head {
  const T* in;
  std::uint8_t* heads;

  UPSWEEP_INLINE void operator()(std::int64_t i) const {
    heads[i] = i == 0 || !detail::are_equal(load(in + i - 1), load(in + i));
  }
};

struct run_length {
  const std::int64_t* starts;
  std::int64_t runs;
  std::int64_t n;
  std::int64_t* out;

  UPSWEEP_INLINE void operator()(std::int64_t i) const {
    out[i] = (i + 1 == runs ? n : starts[i + 1]) - starts[i];
  }
};

template <class T>
struct item_at_place {
  const T* in;
  T* out;

  UPSWEEP_INLINE void operator()(std::int64_t rank, std::int64_t place) const { out[rank] = in[place]; }
};

// The outputs are bounded, since another thread may have changed the mask after it was counted.
void backend_engine::select(packed in, const std::uint8_t* mask, std::int64_t n, void* out,
                            std::int64_t room) {
  const auto move_as = [&](auto item) {
    using T = decltype(item);
    const item_at_place<T> move{static_cast<const T*>(in.data), static_cast<T*>(out)};
    // Where few are kept, most of the input need not be read.
    if (room < n / 32)
      return upsweep::nonzero(who_, mask, bounded(sink<std::int64_t>(move), room), discard, n);
    select_flagged(who_, move.in, mask, bounded(move.out, room), discard, n);
  };
  switch (facts(in.type).bytes) {
    case 1:
      return move_as(std::uint8_t{});
    case 2:
      return move_as(std::uint16_t{});
    case 4:
      return move_as(std::uint32_t{});
    default:
      return move_as(std::uint64_t{});
  }
}

void backend_engine::nonzero(const std::uint8_t* mask, std::int64_t n, std::int64_t* out, std::int64_t room) {
  upsweep::nonzero(who_, mask, bounded(out, room), discard, n);
}

void backend_engine::mark_runs(packed in, std::int64_t n, std::uint8_t* heads) {
  with_any_type(in.type, [&](auto item) {
    for_each(n, run_head<decltype(item)>{static_cast<const decltype(item)*>(in.data), heads});
  });
}

void backend_engine::run_lengths(const std::int64_t* starts, std::int64_t runs, std::int64_t n,
                                 std::int64_t* out) {
  for_each(runs, run_length{starts, runs, n, out});
}

void backend_engine::group_by(packed ids, std::int64_t n, std::int64_t groups, std::int64_t pad,
                              std::int64_t* order, std::int64_t* starts, std::int64_t* block_ids) {
  with_type<std::int32_t, std::int64_t>(ids.type, [&](auto id) {
    upsweep::group_by(who_, static_cast<const decltype(id)*>(ids.data), order, starts, n, groups, pad,
                      block_ids);
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
