// Arrays of several types and any strides, as the `T`s that one kernel combines. Items are converted as a
// tile is loaded and stored, and where they are packed `T`s already they move as the library's own arrays do.
#pragma once

#include "item_walk.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// What a kernel of `T`s also reads and writes. Each type adds to every such kernel, so rare ones take a pass
// of their own. Integers are written as unsigned ones of their size.
template <class T>
struct stored_types {
  using read = type_list<T>;
  using written = read;
};
template <>
struct stored_types<float> {
  using read = type_list<float, bfloat16, half, bool, std::uint8_t, std::int8_t, std::int16_t, std::int32_t>;
  using written = type_list<float, bfloat16, half>;
};
template <>
struct stored_types<double> {
  using read = type_list<double, float, index, std::int32_t, bool>;
  using written = type_list<double>;
};
template <>
struct stored_types<std::int32_t> {
  using read = type_list<std::int32_t, bool, std::uint8_t, std::int8_t, std::int16_t, std::uint16_t>;
  using written = type_list<std::int32_t, std::uint8_t, std::uint16_t>;
};
template <>
struct stored_types<index> {
  using read = type_list<index, std::int32_t, bool, std::uint8_t, std::int8_t, std::int16_t, std::uint16_t,
                         std::uint32_t>;
  using written = type_list<index, std::uint32_t, std::uint8_t, std::uint16_t>;
};
template <>
struct stored_types<std::uint32_t> {
  using read = type_list<std::uint32_t, std::uint16_t, std::uint8_t>;
  using written = read;
};
template <>
struct stored_types<complex<float>> {
  using read = type_list<complex<float>, float>;
  using written = type_list<complex<float>>;
};
template <>
struct stored_types<complex<double>> {
  using read = type_list<complex<double>, complex<float>, double>;
  using written = type_list<complex<double>, complex<float>>;
};

template <class T>
constexpr dtype read_as(dtype type) {
  return have_same_bits(type, dtype_of<T>) ? dtype_of<T> : type;
}

template <class T>
constexpr dtype written_as(dtype type) {
  return read_as<T>(is_integer(type) ? bits_of_size(facts(type).bytes) : type);
}

template <class T, class Types>
UPSWEEP_INLINE T load_as(Types types, dtype type, const void* address) {
  T x;
  visit_type(types, type, [&](auto tag) {
    using stored = type_in<decltype(tag)>;
    x = from_held<T, stored>(*static_cast<const held_as<stored>*>(address));
  });
  return x;
}

// A view that the library's verbs take on trust, since Python has checked it.
struct checked_already {
  template <class Who>
  static footprint inspect(const char* /*verb*/, const char* name, index /*needed*/) {
    return {name};
  }
};

// Totals, one after the other.
template <class T>
struct packed_totals : computed_view<T> {
  void* data;
  dtype type;

  static packed_totals of(const view& out) { return {{}, out.data, written_as<T>(out.type)}; }

  template <class Access>
  UPSWEEP_INLINE void put(const Access& /*access*/, index i, const T& x) const {
    visit_type(typename stored_types<T>::written{}, type, [&](auto tag) {
      static_cast<type_in<decltype(tag)>*>(data)[i] = convert<type_in<decltype(tag)>>(x);
    });
  }
};

// Packed integers of 32 or 64 bits.
struct index_items : computed_view<index>, checked_already {
  void* data;
  bool is_wide;

  static index_items of(const view& x) { return {{}, {}, x.data, x.item_bytes() == 8}; }

  UPSWEEP_INLINE index operator[](index i) const {
    return is_wide ? static_cast<const index*>(data)[i] : static_cast<const std::int32_t*>(data)[i];
  }
  UPSWEEP_INLINE void set(index i, index x) const {
    if (is_wide) {
      static_cast<index*>(data)[i] = x;
    } else {
      static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(x);
    }
  }

  template <class Access>
  UPSWEEP_INLINE index at(const Access& /*access*/, index i) const {
    return (*this)[i];
  }
  template <class Access>
  UPSWEEP_INLINE void put(const Access& /*access*/, index i, index x) const {
    set(i, x);
  }
};

template <class T>
class any_items : public converting_view<T>, public checked_already {
  using read_types = typename stored_types<T>::read;
  using written_types = typename stored_types<T>::written;

 public:
  static constexpr bool reads(dtype type) { return read_types::has(read_as<T>(type)); }
  static constexpr bool writes(dtype type) { return written_types::has(written_as<T>(type)); }

  static any_items to_read(const view& x) { return any_items(x.as(read_as<T>(x.type))); }
  static any_items to_write(const view& out) { return any_items(out.as(written_as<T>(out.type))); }

  UPSWEEP_INLINE char* address(index i) const { return walk_.address(i); }
  UPSWEEP_INLINE int stored_bytes() const { return walk_.item_bytes(); }
  UPSWEEP_INLINE bool has_vectors() const { return has_vectors_; }

  UPSWEEP_INLINE T* plain(index first, int count) const {
    if (packed_ != nullptr) return packed_;
    if (type_ != dtype_of<T> || walk_.step() != 1 || !walk_.steps_evenly(first, first + count - 1))
      return nullptr;
    return reinterpret_cast<T*>(address(first)) - first;
  }

  template <class Access>
  UPSWEEP_INLINE T at(const Access& /*access*/, index i) const {
    return load_as<T>(read_types{}, type_, address(i));
  }

  template <class Access>
  UPSWEEP_INLINE void put(const Access& access, index i, const T& x) const {
    packed_totals<T>{{}, address(i), type_}.put(access, 0, x);
  }

#if UPSWEEP_HAS_DEVICE
  template <class Position, class Place>
  UPSWEEP_DEVICE void fetch(int count, const Position& position, const Place& place) const {
    UPSWEEP_KEEP_ROLLED
    for (int first = 0; first < count; first += batch) {
      const auto from = walk_.addresses<batch>([&](int k) { return position(first + k); });
      const int left = count - first;
      if constexpr (sizeof(T) >= 4) {
        if (type_ == dtype_of<T>) {
          for_batch(left, [&](int k) {
            backend::start_item_copy<T>(place(first + k), reinterpret_cast<const T*>(from[k]));
          });
          continue;
        }
      }
      if constexpr (sizeof(T) < 4 || !std::is_same_v<read_types, type_list<T>>) {
        const items<T, batch> x = load_batch(read_types{}, from, left);
        for_batch(left, [&](int k) { *place(first + k) = x[k]; });
      }
    }
  }

  template <class Position, class Place>
  UPSWEEP_DEVICE void deliver(int count, const Position& position, const Place& place) const {
    UPSWEEP_KEEP_ROLLED
    for (int first = 0; first < count; first += batch) {
      const auto to = walk_.addresses<batch>([&](int k) { return position(first + k); });
      const int left = count - first;
      auto x = blank<items<T, batch>>();
      for_batch(left, [&](int k) { x[k] = *place(first + k); });
      visit_type(written_types{}, type_, [&](auto tag) {
        using stored = type_in<decltype(tag)>;
        for_batch(left, [&](int k) { *reinterpret_cast<stored*>(to[k]) = convert<stored>(x[k]); });
      });
    }
  }
#else
  void read(index first, index step, int count, T* to) const {
    if (packed_ == nullptr) return read_converting(first, step, count, to);
    for (int k = 0; k < count; ++k) to[k] = packed_[first + k * step];
  }

  void write(index first, index step, int count, const T* from) const {
    if (packed_ == nullptr) return write_converting(first, step, count, from);
    T* const to = packed_;
    for (int k = 0; k < count; ++k) to[first + k * step] = from[k];
  }
#endif

 private:
  explicit any_items(const view& x)
      : walk_(x),
        packed_(x.type == dtype_of<T> && x.is_packed() ? x.items<T>() : nullptr),
        type_(x.type),
        has_vectors_(x.type == dtype_of<T> && x.as_widest_bits(0).item_bytes() == 16) {}

#if UPSWEEP_HAS_DEVICE
  static constexpr int batch = sizeof(T) > 8 ? 4 : 8;

  UPSWEEP_EITHER_SIDE
  template <class Use>
  static UPSWEEP_INLINE void for_batch(int left, const Use& use) {
    UPSWEEP_UNROLL
    for (int k = 0; k < batch; ++k)
      if (k == 0 || k < left) use(k);
  }

  // All the loads are in flight before the first is converted.
  template <class Own, class... Others>
  UPSWEEP_DEVICE items<T, batch> load_batch(type_list<Own, Others...> /*types*/,
                                            const items<char*, batch>& from, int left) const {
    items<T, batch> x;
    using types = std::conditional_t<sizeof(T) < 4, type_list<Own>, type_list<Others...>>;
    visit_type(types{}, type_, [&](auto tag) {
      using stored = type_in<decltype(tag)>;
      auto held = blank<items<held_as<stored>, batch>>();
      for_batch(left, [&](int k) { held[k] = *reinterpret_cast<const held_as<stored>*>(from[k]); });
      for_batch(batch, [&](int k) { x[k] = from_held<T, stored>(held[k]); });
    });
    return x;
  }
#else
  // Calls move(stored item, k). Fixed counts of neighbours become vector instructions.
  template <class Stored, class Move>
  void for_series(index first, index step, int count, const Move& move) const {
    constexpr int run = 16;
    if (!walk_.steps_evenly(first, first + (count - 1) * step)) {
      for (int k = 0; k < count; ++k) move(*reinterpret_cast<Stored*>(address(first + k * step)), k);
      return;
    }
    auto* const start = reinterpret_cast<Stored*>(address(first));
    const index stride = step * walk_.step();
    int done = 0;
    for (; stride == 1 && done + run <= count; done += run) {
#pragma GCC ivdep
      for (index k = 0; k < run; ++k) move(start[done + k], done + k);
    }
    for (; done < count; ++done) move(start[done * stride], done);
  }

  [[gnu::noinline]] void read_converting(index first, index step, int count, T* to) const {
    visit_type(read_types{}, type_, [&](auto tag) {
      using stored = type_in<decltype(tag)>;
      for_series<held_as<stored>>(
          first, step, count, [to](const held_as<stored>& x, index k) { to[k] = from_held<T, stored>(x); });
    });
  }

  [[gnu::noinline]] void write_converting(index first, index step, int count, const T* from) const {
    visit_type(written_types{}, type_, [&](auto tag) {
      using stored = type_in<decltype(tag)>;
      for_series<stored>(first, step, count, [from](stored& x, index k) { x = convert<stored>(from[k]); });
    });
  }
#endif

  item_walk walk_;
  T* packed_;
  dtype type_;
  bool has_vectors_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
