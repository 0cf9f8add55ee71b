// Reading and writing one item on the device. This is device-only on purpose: a user's host-only function
// then fails to compile, where a two-sided caller would get a warning and an empty kernel.
#pragma once

#include <upsweep/backend/backend.hpp>
#include <upsweep/core/converting_view.hpp>
#include <upsweep/core/items.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct device_access {
  template <class In>
  UPSWEEP_DEVICE item_t<In> read(const In& in, std::int64_t i) const {
    if constexpr (is_computed<In>) {
      return in.at(*this, i);
    } else {
      In iterator = in;
      return iterator[i];
    }
  }

  template <class T, memory_space Space>
  UPSWEEP_DEVICE std::remove_cv_t<T> read(const array<T, Space>& in, std::int64_t i) const {
    return in.data[i];
  }

  template <class In, class F>
  UPSWEEP_DEVICE item_t<transformed<In, F>> read(const transformed<In, F>& in, std::int64_t i) const {
    const item_t<In> item = read(in.in, i);
    return in.f(item);
  }

  template <class F>
  UPSWEEP_DEVICE item_t<generated<F>> read(const generated<F>& in, std::int64_t i) const {
    return in.f(i);
  }

  template <class Out, class T>
  UPSWEEP_DEVICE void write([[maybe_unused]] const Out& out, [[maybe_unused]] std::int64_t i,
                            [[maybe_unused]] const T& value) const {
    if constexpr (is_computed<Out>) {
      out.put(*this, i, value);
    } else if constexpr (!is_discard<Out>) {
      Out iterator = out;
      iterator[i] = value;
    }
  }

  template <class T, memory_space Space>
  UPSWEEP_DEVICE void write(const array<T, Space>& out, std::int64_t i, const T& value) const {
    out.data[i] = value;
  }

  template <class T, class F>
  UPSWEEP_DEVICE void write(const sunk<T, F>& out, std::int64_t i, const T& value) const {
    out.f(i, value);
  }
};

// Reads an item into shared memory, by the next wait_for_copies(). `SlotBytes` is the distance between
// places.
template <std::size_t SlotBytes, class T, class In>
UPSWEEP_DEVICE void request_item(T& place, const In& in, std::int64_t position) {
  constexpr bool is_aligned = std::alignment_of_v<T> == sizeof(T) && SlotBytes % sizeof(T) == 0;
  if constexpr (is_array<In> && is_aligned && sizeof(T) >= 4 && sizeof(T) <= 16) {
    backend::start_item_copy<T>(&place, in.data + position);
  } else if constexpr (is_zipped<In>) {
    request_item<SlotBytes>(place.first, in.first, position);
    request_item<SlotBytes>(place.second, in.second, position);
  } else {
    place = device_access{}.read(in, position);
  }
}

// Calls move(view, place) for a converting view, or for each of those that are zipped. byte_at(k, b) is where
// shared memory has byte b of the thread's item k, and place(k) is that view's part of it.
template <class View, class ByteAt, class Move>
UPSWEEP_DEVICE void for_each_zipped(const View& view, const ByteAt& byte_at, const Move& move, int byte = 0) {
  if constexpr (is_zipped<View>) {
    constexpr int alignment = alignof(item_t<decltype(view.second)>);
    for_each_zipped(view.first, byte_at, move, byte);
    for_each_zipped(view.second, byte_at, move,
                    byte + divide_up(bytes_of<item_t<decltype(view.first)>>, alignment) * alignment);
  } else {
    move(view, [&](int k) { return reinterpret_cast<item_t<View>*>(byte_at(k, byte)); });
  }
}

struct fetch_share {
  template <class In, class Position, class Place>
  UPSWEEP_DEVICE void operator()(const In& in, int count, const Position& position,
                                 const Place& place) const {
    in.fetch(count, position, place);
  }
};

struct deliver_share {
  template <class Out, class Position, class Place>
  UPSWEEP_DEVICE void operator()(const Out& out, int count, const Position& position,
                                 const Place& place) const {
    out.deliver(count, position, place);
  }
};

// A block calls use(i, load(i)) for each i below `count`. A thread has `Batch` loads in flight, and may
// repeat one.
template <int Threads, int Batch, class Load, class Use>
UPSWEEP_DEVICE void in_batches(int count, const Load& load, const Use& use) {
  UPSWEEP_KEEP_ROLLED
  for (int first = static_cast<int>(threadIdx.x); first < count; first += Batch * Threads) {
    items<decltype(load(0)), Batch> some;
    UPSWEEP_UNROLL
    for (int b = 0; b < Batch; ++b) some[b] = load(first + b * Threads < count ? first + b * Threads : first);
    UPSWEEP_UNROLL
    for (int b = 0; b < Batch; ++b)
      if (first + b * Threads < count) use(first + b * Threads, some[b]);
  }
}

// Asks the cache for the memory behind `count` items from `first`, where there is such memory.
template <class In>
UPSWEEP_DEVICE void prefetch_items([[maybe_unused]] const In& in, [[maybe_unused]] std::int64_t first,
                                   [[maybe_unused]] int count) {
  if constexpr (is_array<In>) {
    constexpr int unit = bytes_of<backend::vector>;
    const auto begin = reinterpret_cast<std::uintptr_t>(in.data + first);
    const int skipped = static_cast<int>((0 - begin) % unit);
    const int vectors = (count * bytes_of<item_t<In>> - skipped) / unit;
    const auto* aligned = reinterpret_cast<const char*>(in.data + first) + skipped;
    if (vectors > 0) backend::prefetch(reinterpret_cast<const backend::vector*>(aligned), vectors);
  } else if constexpr (is_converting<In>) {
    if (count <= 0) return;
    const char* const one_end = in.address(first);
    const char* const other_end = in.address(first + count - 1);
    const char* const low = smaller(one_end, other_end);
    const std::int64_t bytes = larger(one_end, other_end) - low;
    if (bytes <= 2 * count * in.stored_bytes())
      prefetch_items(array<const char>{low, unknown_size}, 0, static_cast<int>(bytes));
  } else if constexpr (is_zipped<In>) {
    prefetch_items(in.first, first, count);
    prefetch_items(in.second, first, count);
  } else if constexpr (wraps_an_input<In>) {
    prefetch_items(in.in, first, count);
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
