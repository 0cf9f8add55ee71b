// `up::host`, and reading and writing one item on it.
#pragma once

#include <new>
#include <upsweep/backend/float_mode.hpp>
#include <upsweep/core/checked_shapes.hpp>

namespace upsweep {
namespace detail {
class host_call;
}  // namespace detail

struct host_t {
  static constexpr detail::memory_space memory = detail::memory_space::host;
  using detail_call_scope = detail::host_call;
};

// The CPU's cores. Verbs on it return when they are done.
inline constexpr host_t host{};

namespace detail {

class host_call {
 public:
  host_call(host_t /*who*/, const char* /*verb*/, footprints /*reads*/, footprints /*writes*/) {}

 private:
  standard_float_mode mode_;
};

// Two-sided in name only, so that the code shared with the device may call it.
struct host_access {
  UPSWEEP_EITHER_SIDE
  template <class In>
  UPSWEEP_INLINE item_t<In> read(const In& in, std::int64_t i) const {
    if constexpr (is_computed<In>) {
      return in.at(*this, i);
    } else {
      In iterator = in;
      return iterator[i];
    }
  }

  template <class T, memory_space Space>
  UPSWEEP_INLINE std::remove_cv_t<T> read(const array<T, Space>& in, std::int64_t i) const {
    return in.data[i];
  }

  UPSWEEP_EITHER_SIDE
  template <class In, class F>
  UPSWEEP_INLINE item_t<transformed<In, F>> read(const transformed<In, F>& in, std::int64_t i) const {
    const item_t<In> item = read(in.in, i);
    return in.f(item);
  }

  UPSWEEP_EITHER_SIDE
  template <class F>
  UPSWEEP_INLINE item_t<generated<F>> read(const generated<F>& in, std::int64_t i) const {
    return in.f(i);
  }

  UPSWEEP_EITHER_SIDE
  template <class Out, class T>
  UPSWEEP_INLINE void write([[maybe_unused]] const Out& out, [[maybe_unused]] std::int64_t i,
                            [[maybe_unused]] const T& value) const {
    if constexpr (is_computed<Out>) {
      out.put(*this, i, value);
    } else if constexpr (!is_discard<Out>) {
      Out iterator = out;
      iterator[i] = value;
    }
  }

  template <class T, memory_space Space>
  UPSWEEP_INLINE void write(const array<T, Space>& out, std::int64_t i, const T& value) const {
    out.data[i] = value;
  }

  UPSWEEP_EITHER_SIDE
  template <class T, class F>
  UPSWEEP_INLINE void write(const sunk<T, F>& out, std::int64_t i, const T& value) const {
    out.f(i, value);
  }
};

// Bad input that only the work itself can see. The host throws at once, where a device leaves a note.
struct host_fault {
  const char* verb;
  const char* format;

  void report(std::int64_t value) const { fail(verb, format, printable(value)); }
};

inline host_fault prepare_fault(host_t /*who*/, const char* verb, const char* format) {
  return {verb, format};
}

template <class Offsets>
void check_offsets_on_host(const char* verb, const ragged_shape<Offsets>& shape) {
  for (std::int64_t s = 0, previous = 0; s <= shape.table.segments; ++s) {
    const std::int64_t offset = shape.table.start(host_access{}, s);
    if (shape.table.is_wrong(s, previous, offset, shape.rows.get())) fail(verb, wrong_offset, printable(s));
    previous = offset;
  }
}

// Memory for the length of one call.
template <class T>
class host_temporary {
 public:
  host_temporary(const char* verb, std::int64_t n) : items_(new (std::nothrow) slot<T>[n]) {
    if (items_ == nullptr)
      fail(error_kind::no_memory, verb, "no memory for %lld items of %zu bytes", printable(n), sizeof(T));
  }
  host_temporary(const host_temporary&) = delete;
  host_temporary& operator=(const host_temporary&) = delete;
  ~host_temporary() { delete[] items_; }

  template <class U>
  U* as() const {
    return reinterpret_cast<U*>(items_);
  }

 private:
  slot<T>* items_;
};

template <class T>
host_temporary<T> temporary(host_t /*who*/, const char* verb, std::int64_t n) {
  return {verb, n};
}

}  // namespace detail
}  // namespace upsweep
