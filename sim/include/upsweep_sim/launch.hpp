// Starts kernels. A kernel and its arguments travel as a closure that is copied as bytes, like CUDA's.
#pragma once

#include <upsweep_sim/atomics.hpp>
#include <upsweep_sim/runtime_api.hpp>

namespace upsweep::sim {
namespace detail {

struct closure {
  void (*run)(void* copy);
  const void* bytes;
  std::size_t size;
  const void* kernel;  // its address
  bool is_entered;     // `run` is the kernel's body, and not a call of the kernel
};

template <class F>
[[gnu::noinline]] void run_closure(void* copy) {
  (*static_cast<F*>(copy))();
}

cudaError_t enqueue_kernel(const closure& body, dim3 grid, dim3 block, std::size_t shared_bytes,
                           cudaStream_t stream);

cudaError_t allow_shared_bytes(const void* kernel, int bytes, std::size_t static_bytes = 0);
// For the whole program: kernels need not ask for more than 48 KiB, as under HIP.
bool allow_all_shared_memory();

template <class... P>
cudaError_t launch_converted(void (*kernel)(P...), dim3 grid, dim3 block, std::size_t shared_bytes,
                             cudaStream_t stream, const same_t<P>&... values) {
  auto body = [=] { kernel(values...); };
  return enqueue_kernel(
      {run_closure<decltype(body)>, &body, sizeof body, reinterpret_cast<const void*>(kernel), false}, grid,
      block, shared_bytes, stream);
}

// The rest serves the code that upsweep-sim-compile writes. `kernel<<<grid, block>>>(arguments)` becomes
// `kernel(arguments), start_kernel(grid, block)`, so the compiler resolves the call as it would any other;
// and a kernel's body becomes a lambda, which that call hands over.
bool starts_thread();
void hold_kernel(const closure& body);
void start_kernel(dim3 grid, dim3 block, std::size_t shared_bytes = 0, cudaStream_t stream = nullptr);

// The arguments of __launch_bounds__.
void bound_threads(unsigned most);
template <class... Hints>
void keep_bounds(unsigned most, Hints... /*hints*/) {
  bound_threads(most);
}

template <class F>
UPSWEEP_SIM_INLINE void enter_kernel(F body) {
  if (starts_thread()) return run_closure<F>(&body);
  hold_kernel({run_closure<F>, &body, sizeof body, nullptr, true});
}

// For `alignas`, which takes a number or a type.
template <std::size_t Bytes>
constexpr std::size_t alignment() {
  return Bytes;
}
template <class T>
constexpr std::size_t alignment() {
  return alignof(T);
}

void* dynamic_shared_memory();

struct dynamic_shared {
  template <class T>
  operator T&() const {
    return *static_cast<T*>(dynamic_shared_memory());
  }
};

}  // namespace detail

template <class... P, class... A>
cudaError_t launch(void (*kernel)(P...), dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream,
                   A&&... args) {
  return detail::launch_converted<P...>(kernel, grid, block, shared_bytes, stream, static_cast<A&&>(args)...);
}

}  // namespace upsweep::sim
