// One request, as a verb sees it on the back end that this file is compiled for.
#pragma once

#include "../request.hpp"
#include "any_items.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

#if UPSWEEP_HAS_DEVICE
using executor = context;
#else
using executor = const host_t;
#endif

class call;

// A verb's file makes one of these, under the name that Python's description has.
struct verb_entry {
  verb_entry(const char* verb, void (*function)(call&)) noexcept : name(verb), run(function), next(first) {
    first = this;
  }

  static const verb_entry& named(std::string_view verb) {
    for (const verb_entry* entry = first; entry != nullptr; entry = entry->next)
      if (verb == entry->name) return *entry;
    fail("upsweep", "there is no verb %.*s", static_cast<int>(verb.size()), verb.data());
  }

  const char* name;
  void (*run)(call&);
  const verb_entry* next;
  static inline const verb_entry* first = nullptr;
};

inline constexpr int items_per_thread = 4;

// A warp's threads take neighbouring items, and each has all its loads in flight before its first store.
template <class Move>
struct thread_moves {
  Move move;
  index count;

  UPSWEEP_INLINE void operator()(index thread) const {
    const index first = (thread & -32) * items_per_thread + (thread & 31);
    if (first >= count) return;
    items<decltype(move.load(0)), items_per_thread> x;
    UPSWEEP_UNROLL
    for (int k = 0; k < items_per_thread; ++k)
      x[k] = move.load(first + 32 * k < count ? first + 32 * k : first);
    UPSWEEP_UNROLL
    for (int k = 0; k < items_per_thread; ++k)
      if (first + 32 * k < count) move.store(first + 32 * k, x[k]);
  }
};

template <class Body>
struct thread_range {
  Body body;
  length begin;
  length end;
  index threads;

  UPSWEEP_INLINE void operator()(index thread) const {
    for (index i = begin.get() + thread, last = end.get(); i < last; i += threads) body(i);
  }
};

class call {
 public:
  call(const char* name, executor& runner, const request& asked, lender& memory, int device)
      : verb(name), who(runner), asked_(asked), memory_(memory), device_(device) {}

  const char* const verb;
  executor& who;

  // ---- The arguments and results, each in its turn ----

  const view* optional_array() { return next(asked_.arrays, arrays_, true); }
  const view& array() { return *next(asked_.arrays, arrays_, false); }
  const view* result_if(bool is_there) { return is_there ? &result() : nullptr; }
  const view& result() { return *next(asked_.results, results_, false); }

  template <class T>
  T option() {
    return static_cast<T>(asked_.options[options_++]);
  }

  // ---- Arrays in the form that a kernel takes ----

  view scratch(dtype type, index n) const {
    const index bytes = checked_product(verb, "the scratch in bytes", n, facts(type).bytes);
    return flat_view(n == 0 ? nullptr : memory_.lend(bytes), type, device_, n);
  }

  view scratch_like(const view& x, dtype type) const {
    return x.packed_at(scratch(type, x.size()).data, type);
  }

  // Both have as many items. It converts as C does.
  void copy(const view& from, const view& to) const;

  // The items of `x` in `room`, or else in scratch.
  view copied(const view& x, dtype type, void* room = nullptr) const {
    const view moved = room != nullptr ? x.packed_at(room, type) : scratch_like(x, type);
    copy(x, moved);
    return moved;
  }

  view packed(const view& x, dtype type, void* room = nullptr) const {
    return x.is_packed() && have_same_bits(x.type, type) ? x.as(type) : copied(x, type, room);
  }

  // An unsigned integer that then reads as negative is out of any range either way.
  view packed_indices(const view& x) const {
    return packed(x, x.item_bytes() == 8 || x.type == dtype::uint32 ? dtype::int64 : dtype::int32);
  }

  // Calls produce(view) to fill `out` with packed items of that type.
  template <class Produce>
  void write(const view& out, dtype type, const Produce& produce) const {
    if (out.is_packed() && have_same_bits(out.type, type)) return produce(out.as(type));
    const view results = scratch_like(out, type);
    produce(results);
    copy(results, out);
  }

  // ---- Small kernels ----

  // Calls body(i) for each i below `count`, in any order.
  template <class Body>
  void for_each(index count, const Body& body, [[maybe_unused]] index each_task = 1 << 16) const {
#if UPSWEEP_HAS_DEVICE
    for_each_index(who, verb, count, body);
#else
    for_each_task(divide_up(count, each_task), [&](index task) {
      const Body own = body;  // so that the compiler need not fear stores to it
      const index end = smaller(count, (task + 1) * each_task);
      for (index i = task * each_task; i < end; ++i) own(i);
    });
#endif
  }

  // The same from `begin` to `end`, which may be on the device.
  template <class Body>
  void for_range(const length& begin, const length& end, const Body& body) const {
#if UPSWEEP_HAS_DEVICE
    const index threads = smaller<index>(end.capacity, 1 << 18);
    for_each(threads, thread_range<Body>{body, begin, end, threads});
#else
    const index first = begin.get();
    for_each(larger<index>(end.get() - first, 0), [first, body](index i) { body(first + i); });
#endif
  }

  // Calls move.store(i, move.load(i)) for each i below `count`.
  template <class Move>
  void move_each(index count, const Move& move) const {
#if UPSWEEP_HAS_DEVICE
    for_each(divide_up<index>(count, index{32} * items_per_thread) * 32, thread_moves<Move>{move, count});
#else
    for_each(count, [move](index i) { move.store(i, move.load(i)); });
#endif
  }

 private:
  const view* next(const std::optional<view>* all, int& taken, bool may_be_missing) const {
    const std::optional<view>& x = all[taken++];
    if (!x && !may_be_missing) fail(verb, "an array is missing");
    return x ? &*x : nullptr;
  }

  const request& asked_;
  lender& memory_;
  int device_;
  int arrays_ = 0;
  int results_ = 0;
  int options_ = 0;
};

// A count that a kernel has written, up to `capacity`.
inline length counted_by(const view& count, index capacity) {
  return {capacity, count.data, count.item_bytes(), true};
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
