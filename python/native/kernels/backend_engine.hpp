// The engine of the back end that this file is compiled for. Its members are spread over files that build
// side by side.
#pragma once

#include <upsweep/upsweep.hpp>

#include "../engine.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

#if UPSWEEP_HAS_DEVICE
using executor = context;
#else
using executor = const host_t;
#endif

class backend_engine : public engine {
 public:
  backend_engine(const char* verb, executor& who) : verb_(verb), who_(who) {}

  void gather(const view& strided, packed to) final;
  void scatter(packed from, const view& strided) final;

  void scan(const scan_call& call) final;
  void fold_subtrees(operation op, dtype type, partial* sums, const std::int64_t* stops, partial* results,
                     std::int64_t count) final;
  void linear_recurrence(packed a, packed b, packed out, const lines& shape) final;
  void cdf(packed weights, packed out, const lines& shape) final;
  void offsets(packed counts, std::int64_t* out, std::int64_t n) final;
  void repeat_offsets(const lines& row, std::int64_t rows, std::int64_t* out) final;

  void select(packed in, const std::uint8_t* mask, std::int64_t n, void* out, std::int64_t room) final;
  void nonzero(const std::uint8_t* mask, std::int64_t n, std::int64_t* out, std::int64_t room) final;
  void mark_runs(packed in, std::int64_t n, std::uint8_t* heads) final;
  void run_lengths(const std::int64_t* starts, std::int64_t runs, std::int64_t n, std::int64_t* out) final;
  void group_by(packed ids, std::int64_t n, std::int64_t groups, std::int64_t pad, std::int64_t* order,
                std::int64_t* starts, std::int64_t* block_ids) final;

  void sort(packed keys, void* out, const lines& shape, bool descending) final;
  void argsort(packed keys, std::int64_t* indices, const lines& shape, bool descending) final;
  void top_k(packed keys, void* out, std::int64_t* indices, const lines& shape, std::optional<packed> lengths,
             std::int64_t k, bool descending) final;

 protected:
  // Calls body(i) for each i below `count`, in any order.
  template <class Body>
  void for_each(std::int64_t count, const Body& body, [[maybe_unused]] std::int64_t each_task = 1 << 16) {
#if UPSWEEP_HAS_DEVICE
    detail::for_each_index(who_, verb_, count, body);
#else
    detail::for_each_task(detail::divide_up(count, each_task), [&](std::int64_t task) {
      const Body own = body;  // so that the compiler need not fear stores to it
      const std::int64_t end = detail::smaller(count, (task + 1) * each_task);
      for (std::int64_t i = task * each_task; i < end; ++i) own(i);
    });
#endif
  }

  const char* verb_;
  executor& who_;

 private:
  void convert(const view& strided, packed items, bool gathers);
  void sum_floats(const scan_call& call);
  void sum_integers(const scan_call& call);
  void multiply(const scan_call& call);
  void take_extremes(const scan_call& call);
  void sum_logarithms(const scan_call& call);
};

// `dtype` lists the integers by size.
template <class T>
inline constexpr dtype dtype_of =
    std::is_same_v<T, bool>       ? dtype::boolean
    : std::is_same_v<T, half>     ? dtype::float16
    : std::is_same_v<T, bfloat16> ? dtype::bfloat16
    : std::is_same_v<T, float>    ? dtype::float32
    : std::is_same_v<T, double>
        ? dtype::float64
        : static_cast<dtype>(static_cast<int>(std::is_signed_v<T> ? dtype::int8 : dtype::uint8) +
                             detail::log2_up(detail::bytes_of<T>));

// Calls visit(T{}) for whichever of `Types` is `type`.
template <class... Types, class Visit>
void with_type(dtype type, const Visit& visit) {
  if (!((type == dtype_of<Types> && (visit(Types{}), true)) || ...))
    detail::fail("upsweep", "there is no kernel for dtype number %d", static_cast<int>(type));
}

template <class Visit>
void with_any_type(dtype type, const Visit& visit) {
  with_type<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
            std::uint32_t, std::uint64_t, half, bfloat16, float, double>(type, visit);
}

template <class Visit>
void with_accumulator(dtype type, const Visit& visit) {
  with_type<std::int32_t, std::int64_t, float, double>(type, visit);
}

template <class Visit>
void with_key_type(dtype type, const Visit& visit) {
  with_type<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
            std::uint64_t, half, bfloat16, float, double>(type, visit);
}

// Calls visit(shape) with the library's form of `given`, without its direction.
template <class Visit>
void with_shape(const lines& given, const Visit& visit) {
  if (given.offsets != nullptr) return visit(by_offsets(given.offsets, given.segments, given.length));
  visit(axis{given.outer, given.length, given.inner});
}

template <class Shape, class Visit>
void with_direction(const Shape& shape, bool is_reversed, const Visit& visit) {
  is_reversed ? visit(reversed(shape)) : visit(shape);
}

inline sort_order order_of(bool is_descending) { return {is_descending}; }

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
