// Starts a `__global__` function on any back end.
#pragma once

#include <upsweep/core/arguments.hpp>
#include <upsweep/device/runtime/context.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {
namespace detail {
inline namespace UPSWEEP_KERNELS {

inline constexpr std::int64_t most_blocks = 0x7fffffff;

inline dim3 launch_size(const char* /*name*/, dim3 size) { return size; }

template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, bool> = true>
dim3 launch_size(const char* name, Integer given) {
  const std::int64_t size = extent(given).checked("launch", name);
  if (size > most_blocks) fail("launch", "%s is %lld, but must be below 2^31", name, printable(size));
  return {static_cast<unsigned>(size)};
}

struct block_size {
  int threads;
  int shared_bytes = 0;
  bool may_pass_48_kb = false;
};

// What a block may ask for at launch, beside what the kernel declares.
inline int spare_shared_bytes(const context& gpu) {
  return gpu.detail_facts().shared_bytes_per_multiprocessor - declared_shared_bytes;
}

// For the library's own kernels.
template <class... Parameters, class... Arguments>
void launch_blocks(const context& gpu, const char* verb, std::int64_t blocks, block_size size,
                   void (*kernel)(Parameters...), const Arguments&... arguments) {
  if (blocks > most_blocks)
    fail(verb, "the shape needs %lld tiles, but one call can have %lld", printable(blocks),
         printable(most_blocks));
  if (blocks == 0) return;
  // Always the same allowance, since it is the kernel's and other host threads may be launching that.
  if (size.may_pass_48_kb && size.shared_bytes > 20 << 10)
    require_success(verb, backend::allow_shared_bytes(kernel, spare_shared_bytes(gpu)));
  require_success(verb,
                  backend::launch(kernel, dim3(static_cast<unsigned>(blocks)), dim3(size.threads),
                                  size.shared_bytes, gpu.stream(), static_cast<Parameters>(arguments)...));
}

template <class Body>
__global__ void for_each_index_kernel(std::int64_t count, Body body) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
void for_each_index(const context& gpu, const char* verb, std::int64_t count, const Body& body) {
  launch_blocks(gpu, verb, divide_up<std::int64_t>(count, 256), {256}, for_each_index_kernel<Body>, count,
                body);
}

// A buffer stands for its pointer.
template <class Parameter, class Argument>
Parameter kernel_argument(Argument&& argument) {
  if constexpr (std::is_pointer_v<Parameter> &&
                space_of_container<plain_t<Argument>> == memory_space::device) {
    return argument.data();
  } else {
    return argument;
  }
}

// A kernel may write through any pointer that is not to const.
template <class Parameter>
Parameter noted([[maybe_unused]] const device_call& call, const Parameter& argument) {
  if constexpr (std::is_pointer_v<Parameter> && !std::is_const_v<std::remove_pointer_t<Parameter>>)
    call.note_use(reinterpret_cast<std::uintptr_t>(argument), true);
  return argument;
}

}  // namespace UPSWEEP_KERNELS
}  // namespace detail

// `blocks` and `threads` are integers or dim3. No blocks is no work.
template <class... Parameters, class Blocks, class Threads, class... Arguments>
UPSWEEP_HIDDEN void launch(const context& gpu, void (*kernel)(Parameters...), Blocks blocks, Threads threads,
                           Arguments&&... arguments) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                "upsweep: launch needs one argument for each of the kernel's parameters");
  const dim3 grid = detail::launch_size("blocks", blocks);
  const dim3 block = detail::launch_size("threads", threads);
  const double size = 1.0 * block.x * block.y * block.z;
  if (size < 1 || size > 1024)
    detail::fail("launch", "threads is %.0f, but a block has from 1 to 1024", size);
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  const detail::device_call call(gpu, "launch", {}, {});
  detail::require_success(
      "launch", backend::launch(kernel, grid, block, 0, gpu.stream(),
                                detail::noted(call, detail::kernel_argument<Parameters>(arguments))...));
}

}  // namespace upsweep
#endif
