// The seam between the bindings and the kernels, which are compiled once for the host and once for the
// device. Arrays here are packed, and have one of the few types that the kernel exists for.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "view.hpp"

namespace upsweep::python {

enum class operation : std::uint8_t { add, multiply, minimum, maximum, logaddexp };

// The middle axis of a row-major array, or with `offsets` the segments of a flat one.
struct lines {
  std::int64_t outer = 1;
  std::int64_t length = 0;
  std::int64_t inner = 1;
  const std::int64_t* offsets = nullptr;
  std::int64_t segments = 0;
  bool is_reversed = false;

  std::int64_t size() const { return outer * length * inner; }
};

// The type that is combined. Integers stand for their unsigned forms too.
constexpr dtype accumulator_of(dtype type) {
  if (is_float(type)) return type == dtype::float64 ? type : dtype::float32;
  return facts(type).bytes == 8 ? dtype::int64 : dtype::int32;
}

// The type that a scan's kernel reads and writes. Each kernel adds seconds to the build, so the other types
// are converted on the way in and out.
constexpr dtype scanned_as(dtype type, operation op) {
  return is_float(type) && op == operation::add ? type : accumulator_of(type);
}

// Counting is so common that these sums widen as they read.
constexpr bool is_read_directly(dtype in, dtype scanned, operation op) {
  return op == operation::add && scanned == dtype::int64 &&
         (in == dtype::int32 || in == dtype::uint8 || in == dtype::boolean);
}

constexpr dtype sorted_as(dtype type) { return type == dtype::boolean ? dtype::uint8 : type; }

enum class outputs : std::uint8_t { inclusive, exclusive, totals };

inline constexpr int most_axes_in_place = 8;

// A result as the kernels combine it, which for a product has more digits and range than its type.
struct partial {
  std::uint64_t words[3];
};

// What joins a scan to those of the items before and after it.
struct handover {
  std::optional<partial> start;
  partial* total = nullptr;  // where a reduction of one line also leaves its result
};

struct scan_call {
  operation op;
  dtype meaning;  // the caller's type, which decides the identity and the order
  packed in;
  packed out;
  lines shape;
  outputs gives;
  handover ends;
  // Items of any stride for an inclusive scan, forwards along an axis. Then `in` and `out` only name the
  // accumulator.
  const view* in_place = nullptr;
};

// For one call, on the host or on one stream.
class engine {
 public:
  virtual ~engine() = default;

  // Both walk `strided` in row-major order, and convert as C does.
  virtual void gather(const view& strided, packed to) = 0;
  virtual void scatter(packed from, const view& strided) = 0;

  virtual void scan(const scan_call& call) = 0;
  // From the sums of aligned subtrees that end at `stops`, which it overwrites, to the result at each stop.
  virtual void fold_subtrees(operation op, dtype type, partial* sums, const std::int64_t* stops,
                             partial* results, std::int64_t count) = 0;
  virtual void linear_recurrence(packed a, packed b, packed out, const lines& shape) = 0;
  virtual void cdf(packed weights, packed out, const lines& shape) = 0;
  virtual void offsets(packed counts, std::int64_t* out, std::int64_t n) = 0;
  // The offsets of `rows` rows laid end to end. It checks those of the one.
  virtual void repeat_offsets(const lines& row, std::int64_t rows, std::int64_t* out) = 0;

  // Waits for the result.
  virtual std::int64_t count_set(const std::uint8_t* mask, std::int64_t n) = 0;
  virtual void select(packed in, const std::uint8_t* mask, std::int64_t n, void* out, std::int64_t room) = 0;
  virtual void nonzero(const std::uint8_t* mask, std::int64_t n, std::int64_t* out, std::int64_t room) = 0;
  virtual void mark_runs(packed in, std::int64_t n, std::uint8_t* heads) = 0;
  virtual void run_lengths(const std::int64_t* starts, std::int64_t runs, std::int64_t n,
                           std::int64_t* out) = 0;
  virtual void group_by(packed ids, std::int64_t n, std::int64_t groups, std::int64_t pad,
                        std::int64_t* order, std::int64_t* starts, std::int64_t* block_ids) = 0;

  virtual void sort(packed keys, void* out, const lines& shape, bool descending) = 0;
  virtual void argsort(packed keys, std::int64_t* indices, const lines& shape, bool descending) = 0;
  // The lines lie one after another, whatever their `inner`.
  virtual void top_k(packed keys, void* out, std::int64_t* indices, const lines& shape,
                     std::optional<packed> lengths, std::int64_t k, bool descending) = 0;

  // Waits, and throws for bad input that only the device could see. It does nothing while a graph is
  // captured.
  virtual void finish() = 0;
};

// Memory from the caller's framework, which lasts until the call returns.
class lender {
 public:
  virtual ~lender() = default;
  virtual void* lend(std::int64_t bytes) = 0;
  // Whether what it lends during a capture stays set aside for the graph.
  virtual bool serves_captures() = 0;
};

struct place {
  int device;
  std::uintptr_t stream;
};

// Each is defined only in a build with that back end.
std::unique_ptr<engine> open_host(const char* verb);
std::unique_ptr<engine> open_device(const char* verb, place where, lender& memory);
std::shared_ptr<void> allocate_on_device(int device, std::int64_t bytes);

}  // namespace upsweep::python
