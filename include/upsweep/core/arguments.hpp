// Checks on a verb's arguments. They all run before anything is written.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <upsweep/core/adaptors.hpp>
#include <upsweep/core/error.hpp>

namespace upsweep::detail {

inline constexpr std::int64_t largest_size = std::numeric_limits<std::int64_t>::max();

// A size of any integer type, kept as given until a verb can name itself in the complaint.
class extent {
 public:
  constexpr extent() = default;

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, bool> = true>
  constexpr extent(Integer value)
      : bits_(static_cast<std::uint64_t>(value)), is_signed_(std::is_signed_v<Integer>) {}

  std::int64_t checked(const char* verb, const char* name) const {
    const auto value = static_cast<std::int64_t>(bits_);
    if (value >= 0) return value;
    if (is_signed_) fail(verb, "%s is %lld, but cannot be negative", name, printable(value));
    fail(verb, "%s is %llu, but must be below 2^63", name, static_cast<unsigned long long>(bits_));
  }

  // For a stride, which may be negative.
  std::int64_t unchecked() const { return static_cast<std::int64_t>(bits_); }

 private:
  std::uint64_t bits_ = 0;
  bool is_signed_ = true;
};

inline std::int64_t checked_product(const char* verb, const char* names, std::int64_t a, std::int64_t b) {
  if (a != 0 && b > largest_size / a)
    fail(verb, "%s is %lld x %lld, but must be below 2^63", names, printable(a), printable(b));
  return a * b;
}

// The memory that an argument covers. It is empty where that cannot be known, as for an iterator.
struct footprint {
  const char* name = "";
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  // Arguments with the same `begin` and `walk` have item i in the same place.
  std::uint64_t walk = 0;
  // A strided view covers only `width` bytes of every `period`.
  std::uintptr_t period = 0;
  std::uintptr_t width = 0;
  bool repeats_items = false;
};

using footprints = std::initializer_list<footprint>;

inline footprint array_footprint(const char* verb, const char* name, const void* data, std::int64_t size,
                                 std::int64_t needed, std::size_t item_bytes, std::size_t alignment) {
  if (size != unknown_size && size < needed)
    fail(verb, "%s holds %lld items, but the shape needs %lld", name, printable(size), printable(needed));
  if (needed == 0) return {name};
  if (data == nullptr) fail(verb, "%s is null, but the shape needs %lld items", name, printable(needed));
  const auto begin = reinterpret_cast<std::uintptr_t>(data);
  if (begin % alignment != 0)
    fail(verb, "%s is %p, but its items need an alignment of %zu", name, data, alignment);
  if (static_cast<std::uint64_t>(needed) > largest_size / item_bytes)
    fail(verb, "the shape needs %lld items of %s, which is more than memory can hold", printable(needed),
         name);
  return {name, begin, begin + needed * item_bytes, item_bytes};
}

// Checks that `needed` items can be read or written. `Who` is the context or the host.
template <class Who, class X>
footprint inspect([[maybe_unused]] const char* verb, const char* name, [[maybe_unused]] const X& given,
                  [[maybe_unused]] std::int64_t needed) {
  if constexpr (is_computed<X>) {
    return given.template inspect<Who>(verb, name, needed);
  } else {
    return {name};
  }
}

template <class Who, class T, memory_space Space>
footprint inspect(const char* verb, const char* name, const array<T, Space>& given, std::int64_t needed) {
  static_assert(Space == memory_space::unknown || Space == Who::memory,
                "upsweep: up::host cannot reach an up::buffer or a device_vector, nor a device a "
                "std::vector; copy the items across");
  return array_footprint(verb, name, given.data, given.size, needed, sizeof(T), alignof(T));
}

template <class Who, class In, class F>
footprint inspect(const char* verb, const char* name, const transformed<In, F>& given, std::int64_t needed) {
  return inspect<Who>(verb, name, given.in, needed);
}

template <class Who, class Out>
footprint inspect_output(const char* verb, const char* name, const Out& given, std::int64_t needed) {
  const footprint covered = inspect<Who>(verb, name, given, needed);
  if (covered.repeats_items) fail(verb, "%s has strides that put two items in one place", name);
  return covered;
}

// Counts, offsets and indices may have any integer type that holds their largest value.
template <class Integer>
void require_room(const char* verb, const char* name, std::int64_t largest) {
  if constexpr (!std::is_void_v<Integer>) {
    static_assert(std::is_integral_v<Integer>, "upsweep: counts, offsets and indices must be integers");
    constexpr auto most = static_cast<unsigned long long>(std::numeric_limits<Integer>::max());
    if (largest > 0 && static_cast<unsigned long long>(largest) > most)
      fail(verb, "%s has a type that holds at most %llu, but the shape needs %lld", name, most,
           printable(largest));
  }
}

// What a verb holds from the end of its checks until it returns. It is made from the context or the host, the
// verb's name, and the footprints that are read and written.
template <class Who>
using call_scope = typename Who::detail_call_scope;

inline bool overlap(const footprint& a, const footprint& b) {
  if (a.begin >= b.end || b.begin >= a.end) return false;
  if (a.period == 0 || a.period != b.period) return true;
  // Such as two columns of one matrix.
  const footprint& low = a.begin < b.begin ? a : b;
  const footprint& high = a.begin < b.begin ? b : a;
  const std::uintptr_t phase = (high.begin - low.begin) % a.period;
  return phase < low.width || phase + high.width > a.period;
}

inline void require_apart(const char* verb, const footprint& out, const footprint& other) {
  if (!overlap(out, other)) return;
  fail(verb, "%s overlaps %s, starting %lld bytes from it, but the two must be apart", out.name, other.name,
       printable(static_cast<std::int64_t>(out.begin - other.begin)));
}

inline void require_same_or_apart(const char* verb, const footprint& out, const footprint& in) {
  if (!overlap(out, in) || (out.begin == in.begin && out.walk == in.walk)) return;
  fail(verb, "%s overlaps %s, starting %lld bytes from it, but must be the very same items or apart",
       out.name, in.name, printable(static_cast<std::int64_t>(out.begin - in.begin)));
}

}  // namespace upsweep::detail
