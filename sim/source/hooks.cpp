// The functions that GCC's instrumentation calls, in place of its sanitizers' runtimes.
// Host code in a .cu file is instrumented too, so each returns at once outside a kernel.
#include <cstring>

#include "check/checker.hpp"
#include "runtime/scheduler.hpp"
#include "source/fibers.hpp"
#include "source/primitives.hpp"

using namespace upsweep::sim::detail;

namespace {

constexpr int longest_run_of_accesses = 256;

[[gnu::always_inline]] inline void on_access(const void* address, std::size_t bytes, bool writes,
                                             bool is_aggregate, const void* code) {
  thread* self = running;
  if (!self || is_local(*self, address) || !active->checks) return;
  const site where = sites().intern(self->calls, code);
  // Now and then others run first. The read of a copy is announced after its write and before either happens.
  if (++this_run.accesses >= longest_run_of_accesses && (writes || !this_run.just_wrote)) {
    self->where = where;
    active->note_long_run(longest_run_of_accesses);
    rest_if(false);
  }
  this_run.just_wrote = writes;
  active->checks->access(*self, {static_cast<char*>(const_cast<void*>(address)), bytes, where, writes,
                                 strength::plain, is_aggregate});
}

// GCC calls the hook of one size only for a type that is aligned to that size, or to 8 bytes.
[[gnu::always_inline]] inline void on_typed_access(const void* address, std::size_t bytes, bool writes,
                                                   const void* code) {
  if (!running) return;
  const std::size_t alignment = std::min<std::size_t>(bytes, 8);
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0 && active->checks) {
    require_alignment(arrive(code), address, alignment, "a value");
  }
  on_access(address, bytes, writes, bytes > 8, code);
}

void on_volatile(void* address, std::size_t bytes, bool writes, const void* code) {
  if (!running || is_local(*running, address)) return;
  before_volatile_access(arrive(code), address, bytes, writes);
}

void on_copy(void* to, const void* from, std::size_t bytes, const void* code) {
  if (bytes == 0) return;
  on_access(to, bytes, true, true, code);
  on_access(from, bytes, false, true, code);
}

// The C++ atomics. In a kernel they are the simulator's, with fences for their order.
void fence_if(bool needed, const void* code) {
  if (needed) fence_by(arrive(code), scope::device);
}
bool acquires(int order) { return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE; }
bool releases(int order) { return order >= __ATOMIC_RELEASE; }

template <class T>
T load(const volatile T* address, int order, const void* code) {
  if (!running) return __atomic_load_n(address, __ATOMIC_SEQ_CST);
  const auto value = static_cast<T>(load_by(arrive(code), address, sizeof(T)));
  fence_if(acquires(order), code);
  return value;
}

template <class T>
void store(volatile T* address, T value, int order, const void* code) {
  if (!running) return __atomic_store_n(address, value, __ATOMIC_SEQ_CST);
  fence_if(releases(order), code);
  store_by(arrive(code), address, sizeof(T), value);
}

template <class T, class F>
T update(volatile T* address, int order, const void* code, F next) {
  if (!running) {
    T old = __atomic_load_n(address, __ATOMIC_SEQ_CST);
    while (!__atomic_compare_exchange_n(address, &old, static_cast<T>(next(old)), true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST)) {
    }
    return old;
  }
  fence_if(releases(order), code);
  const auto old = static_cast<T>(start_update(arrive(code), address, sizeof(T), scope::device));
  end_update(address, sizeof(T), static_cast<T>(next(old)));
  fence_if(acquires(order), code);
  return old;
}

template <class T>
bool compare_exchange(volatile T* address, T* expected, T value, int order, const void* code) {
  const T wanted = *expected;
  *expected = update(address, order, code, [&](T old) { return old == wanted ? value : old; });
  return *expected == wanted;
}

// The layout of the first argument of GCC's type check.
struct type_check {
  const char* file;
  std::uint32_t line, column;
  const struct {
    std::uint16_t kind, info;
    char name[1];
  }* type;
  unsigned char log_alignment;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are GCC's, and `T` is a
// type.
#define CALLER __builtin_return_address(0)

#define ACCESS_HOOKS(bytes)                                                                       \
  void __tsan_read##bytes(void* address) { on_typed_access(address, bytes, false, CALLER); }      \
  void __tsan_write##bytes(void* address) { on_typed_access(address, bytes, true, CALLER); }      \
  void __tsan_volatile_read##bytes(void* address) { on_volatile(address, bytes, false, CALLER); } \
  void __tsan_volatile_write##bytes(void* address) { on_volatile(address, bytes, true, CALLER); }

#define UPDATE_HOOK(bits, T, name, result)                                                 \
  T __tsan_atomic##bits##_##name(volatile T* address, T value, int order) {                \
    return update(address, order, CALLER, [&]([[maybe_unused]] T old) { return result; }); \
  }

#define COMPARE_HOOK(bits, T, name)                                                                        \
  bool __tsan_atomic##bits##_compare_exchange_##name(volatile T* address, T* expected, T value, int order, \
                                                     int) {                                                \
    return compare_exchange(address, expected, value, order, CALLER);                                      \
  }

#define ATOMIC_HOOKS(bits, T)                                                 \
  T __tsan_atomic##bits##_load(const volatile T* address, int order) {        \
    return load(address, order, CALLER);                                      \
  }                                                                           \
  void __tsan_atomic##bits##_store(volatile T* address, T value, int order) { \
    store(address, value, order, CALLER);                                     \
  }                                                                           \
  UPDATE_HOOK(bits, T, exchange, value)                                       \
  UPDATE_HOOK(bits, T, fetch_add, old + value)                                \
  UPDATE_HOOK(bits, T, fetch_sub, old - value)                                \
  UPDATE_HOOK(bits, T, fetch_and, (old & value))                              \
  UPDATE_HOOK(bits, T, fetch_or, old | value)                                 \
  UPDATE_HOOK(bits, T, fetch_xor, old ^ value)                                \
  UPDATE_HOOK(bits, T, fetch_nand, ~(old & value))                            \
  COMPARE_HOOK(bits, T, strong)                                               \
  COMPARE_HOOK(bits, T, weak)

extern "C" {

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)

void __tsan_init() {}
void __tsan_read_range(void* address, std::size_t bytes) { on_access(address, bytes, false, true, CALLER); }
void __tsan_write_range(void* address, std::size_t bytes) { on_access(address, bytes, true, true, CALLER); }
void __tsan_vptr_update(void* address, void* /*table*/) {
  on_access(address, sizeof(void*), true, false, CALLER);
}
void __tsan_atomic_signal_fence(int /*order*/) {}

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  fence_if(running && order != __ATOMIC_RELAXED, CALLER);
}

void __tsan_func_entry(void* return_address) {
  if (running) running->calls = sites().intern(running->calls, return_address);
}

void __tsan_func_exit() {
  if (running) running->calls = sites().caller(running->calls);
}

// Called at each basic block, in files that have collectives with no mask.
void __sanitizer_cov_trace_pc() {
  if (running)
    running->course.pass({running->stack - static_cast<char*>(__builtin_frame_address(0)), CALLER});
}

void __ubsan_handle_type_mismatch_v1(const type_check* check, void* address) {
  if (!running || !active->checks) return;
  require_alignment(arrive(CALLER), address, std::size_t{1} << check->log_alignment, check->type->name);
}

void* upsweep_sim_memmove(void* to, const void* from, std::size_t bytes) noexcept {
  on_copy(to, from, bytes, CALLER);
  return std::memmove(to, from, bytes);
}

void* upsweep_sim_memset(void* to, int byte, std::size_t bytes) noexcept {
  if (bytes != 0) on_access(to, bytes, true, false, CALLER);
  return std::memset(to, byte, bytes);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
