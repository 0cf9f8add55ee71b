// Reading and writing evenly spaced items on the CPU, which a converting view does for many at once.
#pragma once

#include <upsweep/core/converting_view.hpp>
#include <upsweep/core/items.hpp>
#include <upsweep/host/host.hpp>

namespace upsweep::detail {

// Items first, first + step and so on.
struct item_series {
  std::int64_t first;
  std::int64_t step;
};

// Fills `count` of `x`.
template <class In, int Size, class Count>
void read_series(const In& in, item_series series, Count count, items<item_t<In>, Size>& x) {
  if constexpr (is_converting<In>) {
    in.read(series.first, series.step, at_most(Size, count), x.values);
  } else if constexpr (moves_in_batches<In>) {
    slot<items<item_t<decltype(in.first)>, Size>> firsts;
    slot<items<item_t<decltype(in.second)>, Size>> seconds;
    read_series(in.first, series, count, firsts.value);
    read_series(in.second, series, count, seconds.value);
    for (int k = 0; k < at_most(Size, count); ++k) x[k] = {firsts.value[k], seconds.value[k]};
  } else {
    for (int k = 0; k < at_most(Size, count); ++k)
      x[k] = host_access{}.read(in, series.first + k * series.step);
  }
}

template <class Out, int Size, class Count>
void write_series(const Out& out, item_series series, Count count, const items<item_t<Out>, Size>& x) {
  if constexpr (is_converting<Out>) {
    out.write(series.first, series.step, at_most(Size, count), x.values);
  } else if constexpr (moves_in_batches<Out>) {
    slot<items<item_t<decltype(out.first)>, Size>> firsts;
    slot<items<item_t<decltype(out.second)>, Size>> seconds;
    for (int k = 0; k < at_most(Size, count); ++k) {
      firsts.value[k] = x[k].first;
      seconds.value[k] = x[k].second;
    }
    write_series(out.first, series, count, firsts.value);
    write_series(out.second, series, count, seconds.value);
  } else {
    for (int k = 0; k < at_most(Size, count); ++k)
      host_access{}.write(out, series.first + k * series.step, x[k]);
  }
}

}  // namespace upsweep::detail
