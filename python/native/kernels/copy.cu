// The pass that rearranges or converts an array, where no kernel takes it as it lies.
#include "call.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

template <class From, class To>
struct convert_item {
  const held_as<From>* from;
  To* to;

  UPSWEEP_INLINE held_as<From> load(index i) const { return from[i]; }
  UPSWEEP_INLINE void store(index i, const held_as<From>& x) const { to[i] = from_held<To, From>(x); }
};

// A complex number becomes no real one, and a time only its key.
template <class From, class To>
inline constexpr bool is_conversion =
    std::is_same_v<From, ticks> || std::is_same_v<To, ticks>
        ? !UPSWEEP_HAS_DEVICE && (std::is_same_v<From, index> || std::is_same_v<To, index>)
        : !have_same_bits(dtype_of<From>, dtype_of<To>) &&
              (!is_complex_number<From> || is_complex_number<To> || std::is_same_v<To, bool>);

void convert_packed(const call& c, const view& from, const view& to) {
  using all_types = real_types_and<complex<float>, complex<double>, ticks>;
  with_type(all_types{}, from.type, [&](auto source) {
    with_type(all_types{}, to.type, [&](auto target) {
      using From = type_in<decltype(source)>;
      using To = type_in<decltype(target)>;
      if constexpr (is_conversion<From, To>) {
        c.move_each(from.size(), convert_item<From, To>{from.items<const held_as<From>>(), to.items<To>()});
      } else {
        fail(c.verb, "dtype number %d does not convert to %d", static_cast<int>(from.type),
             static_cast<int>(to.type));
      }
    });
  });
}

template <class T>
struct move_item {
  item_walk from;
  item_walk to;

  UPSWEEP_INLINE T load(index i) const { return *reinterpret_cast<const T*>(from.address(i)); }
  UPSWEEP_INLINE void store(index i, const T& x) const { *reinterpret_cast<T*>(to.address(i)) = x; }
};

// One array is packed along `rows` and the other along `columns`, so a square tile moves whole lines of both.
template <class T>
struct transposition {
  static constexpr int side = sizeof(T) <= 4 ? 64 : 32;

  item_walk from;  // of the planes
  item_walk to;
  index rows;
  index columns;
  index from_strides[2];
  index to_strides[2];

  struct tile {
    const T* from;
    T* to;
    int rows;
    int columns;
  };

  UPSWEEP_INLINE index tiles_in_plane() const {
    return divide_up<index>(rows, side) * divide_up<index>(columns, side);
  }

  UPSWEEP_INLINE tile tile_at(unsigned number) const {
    const auto across = static_cast<unsigned>((columns + side - 1) / side);
    const auto down = static_cast<unsigned>((rows + side - 1) / side);
    const index plane = number / across / down;
    const index row = index{number / across % down} * side;
    const index column = index{number % across} * side;
    return {
        reinterpret_cast<const T*>(from.address(plane)) + row * from_strides[0] + column * from_strides[1],
        reinterpret_cast<T*>(to.address(plane)) + row * to_strides[0] + column * to_strides[1],
        static_cast<int>(smaller<index>(rows - row, side)),
        static_cast<int>(smaller<index>(columns - column, side))};
  }

  void operator()(index number) const {
    const tile own = tile_at(static_cast<unsigned>(number));
    for (int r = 0; r < own.rows; ++r)
      for (int k = 0; k < own.columns; ++k)
        own.to[r * to_strides[0] + k * to_strides[1]] = own.from[r * from_strides[0] + k * from_strides[1]];
  }
};

#if UPSWEEP_HAS_DEVICE
constexpr int transposing_threads = 256;

template <class T>
__global__ void transpose_tiles(transposition<T> plan) {
  constexpr int side = transposition<T>::side;
  constexpr int step = transposing_threads / side;
  __shared__ T staged[side][side + larger(4 / bytes_of<T>, 1)];
  const auto own = plan.tile_at(blockIdx.x);
  const int along = static_cast<int>(threadIdx.x) % side;
  const int first = static_cast<int>(threadIdx.x) / side;
  auto x = blank<items<T, side / step>>();
  UPSWEEP_UNROLL
  for (int k = 0; k < side / step; ++k)
    if (along < own.rows && first + k * step < own.columns)
      x[k] = own.from[along * plan.from_strides[0] + (first + k * step) * plan.from_strides[1]];
  UPSWEEP_UNROLL
  for (int k = 0; k < side / step; ++k) staged[first + k * step][along] = x[k];
  __syncthreads();
  UPSWEEP_UNROLL
  for (int r = first; r < side; r += step)
    if (along < own.columns && r < own.rows)
      own.to[r * plan.to_strides[0] + along * plan.to_strides[1]] = staged[along][r];
}
#endif

template <class T>
void transpose(const call& c, const view& from, const view& to, int down, int across) {
  const auto planes = [&](const view& x) { return x.sliced(down, 0, 1).sliced(across, 0, 1); };
  const transposition<T> plan{item_walk(planes(from)),
                              item_walk(planes(to)),
                              from.axes[down].size,
                              from.axes[across].size,
                              {from.axes[down].stride, from.axes[across].stride},
                              {to.axes[down].stride, to.axes[across].stride}};
  const index tiles = planes(from).size() * plan.tiles_in_plane();
#if UPSWEEP_HAS_DEVICE
  launch_blocks(c.who, c.verb, tiles, {transposing_threads}, transpose_tiles<T>, plan);
#else
  c.for_each(tiles, plan, 16);
#endif
}

// Of one shape and item size.
void rearrange(const call& c, const view& from, const view& to) {
  if (!item_walk::can_walk(from) || !item_walk::can_walk(to)) {
    int outermost = 0;
    while (from.axes[outermost].size == 1) ++outermost;
    const index size = from.axes[outermost].size;
    rearrange(c, from.sliced(outermost, 0, size / 2), to.sliced(outermost, 0, size / 2));
    return rearrange(c, from.sliced(outermost, size / 2, size - size / 2),
                     to.sliced(outermost, size / 2, size - size / 2));
  }
  const int down = from.fastest_axis();
  const int across = to.fastest_axis();
  with_type(bit_types{}, from.as_bits().type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    if (down != across && smaller(from.axes[down].size, from.axes[across].size) >= 12)
      return transpose<T>(c, from, to, down, across);
    c.move_each(from.size(), move_item<T>{item_walk(from), item_walk(to)});
  });
}

}  // namespace

void call::copy(const view& from, const view& to) const {
  if (from.size() == 0) return;
  if (!have_same_bits(from.type, to.type))
    return write(to, to.type,
                 [&](const view& results) { convert_packed(*this, packed(from, from.type), results); });
  if (from.is_packed()) return rearrange(*this, to.packed_at(from.data, from.type), to);
  if (to.is_packed()) return rearrange(*this, from, from.packed_at(to.data, to.type));
  copy(copied(from, from.type), to);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
