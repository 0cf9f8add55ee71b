// How a warp gets its part of a tile from any input. The tile waits in shared
// memory and is read twice, a run of items at a time, which leaves the registers free.
#pragma once

#include <upsweep/device/access.hpp>
#include <upsweep/device/slice.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// What some slices need of a tile's shape.
struct stage_needs {
  int item_bytes = 0;
  int slices = 0;
  int least_run = 1;
  int alignment = 1;

  template <class T>
  static constexpr stage_needs of() {
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return {bytes_of<T>, 1, vector_bytes / smaller(int{vector_bytes}, bytes_of<T> & -bytes_of<T>),
              alignof(T)};
    }
  }

  constexpr stage_needs operator+(const stage_needs& other) const {
    return {item_bytes + other.item_bytes, slices + other.slices, larger(least_run, other.least_run),
            larger(alignment, other.alignment)};
  }
};

// A warp's items. Index j counts in the order of the scan, and a place counts upwards in memory.
template <class Shape, bool Reversed>
struct stretch {
  static constexpr int size = warp_width * Shape::items;
  static constexpr bool is_reversed = Reversed;

  std::int64_t origin;  // the position of place 0, which may lie outside the array
  int count;
  bool is_full;  // ptxas 13.0 gets `count == size` wrong when it folds the test into the clamp that gives
                 // count
  bool opens_row;
  int ahead;  // the distance to a stretch worth prefetching, or 0

  static UPSWEEP_DEVICE int place(int j) { return Reversed ? size - 1 - j : j; }
  UPSWEEP_DEVICE std::int64_t position(int j) const { return origin + place(j); }

  // The index of the first item of one of the calling lane's runs, and how many real items follow.
  static UPSWEEP_DEVICE int run_start(int run) {
    return full_warp{}.rank() * Shape::items + run * Shape::run;
  }
  UPSWEEP_DEVICE int items_from(int run) const { return count - run_start(run); }

  template <class Byte, class T>
  UPSWEEP_DEVICE byte_span<Byte, alignof(T)> bytes(T* data) const {
    const int begin = Reversed ? size - count : 0;
    return {reinterpret_cast<Byte*>(data) + origin * bytes_of<T>, begin * bytes_of<T>,
            (begin + count) * bytes_of<T>, is_full};
  }

  template <class T, class Slice>
  static UPSWEEP_DEVICE items<T, Shape::run> read(Slice& slice, int run) {
    const auto x = slice.template read_run<T, Shape::run>(owner(), Reversed ? Shape::runs - 1 - run : run);
    return Reversed ? flip_items(x) : x;
  }

  template <class T, class Slice>
  static UPSWEEP_DEVICE void write(Slice& slice, int run, const items<T, Shape::run>& x) {
    slice.write_run(owner(), Reversed ? Shape::runs - 1 - run : run, Reversed ? flip_items(x) : x);
  }

 private:
  static UPSWEEP_DEVICE int owner() {
    return Reversed ? warp_width - 1 - full_warp{}.rank() : full_warp{}.rank();
  }
};

// Items too large or too oddly sized for slices go straight between threads and global memory.
struct no_slice {};

template <class T, class Shape>
using slice_for =
    std::conditional_t<Shape::is_staged, slice<Shape::items * bytes_of<T>, Shape::is_swizzled>, no_slice>;

// What an input stages. Its `values` slice holds `value_bytes` an item, and an output may take it over.
template <class In>
struct input_layout {
  static constexpr stage_needs needs = stage_needs::of<item_t<In>>();
  static constexpr int value_bytes = bytes_of<item_t<In>>;
};

template <class In, class F>
struct input_layout<transformed<In, F>> : input_layout<In> {};

template <class First, class Second>
struct input_layout<zipped<First, Second>> {
  static constexpr stage_needs needs = input_layout<First>::needs + input_layout<Second>::needs;
  static constexpr int value_bytes = input_layout<Second>::value_bytes;
};

// The steps are request, wait_for_copies and a warp barrier, settle, and then any number of reads.
template <class In, class Shape>
struct input_stage {
  using item = item_t<In>;
  slice_for<item, Shape> slice;

  UPSWEEP_DEVICE auto& values() { return slice; }

  template <class Stretch>
  UPSWEEP_DEVICE void request([[maybe_unused]] const In& in, [[maybe_unused]] const Stretch& part) {
    if constexpr (Shape::is_staged && is_array<In>) {
      slice.request(part.template bytes<const char>(in.data));
    } else if constexpr (Shape::is_staged) {
      fetch_one_by_one(in, part);
    }
  }

  template <class Stretch>
  UPSWEEP_DEVICE void settle([[maybe_unused]] const In& in, [[maybe_unused]] const Stretch& part) {
    if constexpr (Shape::is_staged && is_array<In>) slice.settle(part.template bytes<const char>(in.data));
  }

  template <class Stretch>
  UPSWEEP_DEVICE items<item, Shape::run> read([[maybe_unused]] const In& in, const Stretch& part, int run) {
    if constexpr (Shape::is_staged) {
      return part.template read<item>(slice, run);
    } else {
      auto x = blank<items<item, Shape::run>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < Shape::run; ++k)
        if (k < part.items_from(run)) x[k] = device_access{}.read(in, part.position(part.run_start(run) + k));
      return x;
    }
  }

 private:
  // Neighbouring lanes take neighbouring items, a batch of which is in flight at once.
  template <class Stretch>
  UPSWEEP_DEVICE void fetch_one_by_one(const In& in, const Stretch& part) {
    constexpr int batch = smaller(int{Shape::items}, power_of_two_down(32 / words_of<item>));
    UPSWEEP_KEEP_ROLLED
    for (int first = full_warp{}.rank(); first < Stretch::size; first += batch * warp_width) {
      auto x = blank<items<item, batch>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k)
        if (first + k * warp_width < part.count)
          x[k] = device_access{}.read(in, part.position(first + k * warp_width));
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) slice.write_item(part.place(first + k * warp_width), x[k]);
    }
  }
};

// Stages the plain input, which may move in vectors, and applies the function at each read.
template <class In, class F, class Shape>
struct input_stage<transformed<In, F>, Shape> {
  using item = item_t<transformed<In, F>>;
  input_stage<In, Shape> inner;

  UPSWEEP_DEVICE auto& values() { return inner.values(); }

  template <class Stretch>
  UPSWEEP_DEVICE void request(const transformed<In, F>& in, const Stretch& part) {
    inner.request(in.in, part);
  }

  template <class Stretch>
  UPSWEEP_DEVICE void settle(const transformed<In, F>& in, const Stretch& part) {
    inner.settle(in.in, part);
  }

  template <class Stretch>
  UPSWEEP_DEVICE items<item, Shape::run> read(const transformed<In, F>& in, const Stretch& part, int run) {
    const auto plain = inner.read(in.in, part, run);
    auto x = blank<items<item, Shape::run>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < Shape::run; ++k)
      if (k < part.items_from(run)) x[k] = in.f(plain[k]);
    return x;
  }
};

template <class First, class Second, class Shape>
struct input_stage<zipped<First, Second>, Shape> {
  using item = both<item_t<First>, item_t<Second>>;
  input_stage<First, Shape> first;
  input_stage<Second, Shape> second;

  UPSWEEP_DEVICE auto& values() { return second.values(); }

  template <class Stretch>
  UPSWEEP_DEVICE void request(const zipped<First, Second>& in, const Stretch& part) {
    first.request(in.first, part);
    second.request(in.second, part);
  }

  template <class Stretch>
  UPSWEEP_DEVICE void settle(const zipped<First, Second>& in, const Stretch& part) {
    first.settle(in.first, part);
    second.settle(in.second, part);
  }

  template <class Stretch>
  UPSWEEP_DEVICE items<item, Shape::run> read(const zipped<First, Second>& in, const Stretch& part, int run) {
    const auto firsts = first.read(in.first, part, run);
    const auto seconds = second.read(in.second, part, run);
    auto x = blank<items<item, Shape::run>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < Shape::run; ++k) x[k] = {firsts[k], seconds[k]};
    return x;
  }
};

// Brings a warp's stretch in.
template <class Stage, class In, class Stretch>
UPSWEEP_DEVICE void load_stage(Stage& stage, const In& in, const Stretch& part) {
  if (part.ahead != 0 && full_warp{}.rank() == 0) prefetch_items(in, part.origin + part.ahead, Stretch::size);
  stage.request(in, part);
  backend::wait_for_copies();
  full_warp{}.sync();
  stage.settle(in, part);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
