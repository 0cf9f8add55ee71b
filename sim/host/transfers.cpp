#include "host/transfers.hpp"

#include <upsweep_sim/runtime_api.hpp>

#include <fmt/core.h>

#include <cstring>

#include "check/shadow.hpp"
#include "host/streams.hpp"
#include "runtime/places.hpp"
#include "runtime/report.hpp"

using namespace upsweep::sim::detail;

namespace upsweep::sim::detail {
namespace {

bool is_empty(box_size size) { return size.width == 0 || size.height == 0 || size.depth == 0; }

char* row_of(box_place place, std::size_t row, std::size_t slice) {
  return static_cast<char*>(const_cast<void*>(place.first)) + row * place.row_pitch +
         slice * place.slice_pitch;
}

template <class F>
void for_each_row(box_size size, F visit) {
  for (std::size_t slice = 0; slice < size.depth; ++slice) {
    for (std::size_t row = 0; row < size.height; ++row) visit(row, slice);
  }
}

// A checked program gets a finding for a bad range. Any other gets an error, as from CUDA.
bool is_usable(box_place place, box_size size, const char* verb) {
  if (size.height > 1 && size.width > place.row_pitch) return false;
  const std::size_t bytes = row_of(place, size.height - 1, size.depth - 1) - row_of(place, 0, 0) + size.width;
  const allocation* owner = allocation_near(place.first);
  if (!owner) return place.first != nullptr;
  if (owner->holds(place.first, bytes)) return true;
  if (!is_checked()) return false;
  finding found;
  found.kind = fault::out_of_bounds;
  found.message = fmt::format("this call {} {} bytes at {}", verb, bytes, describe_global(place.first));
  found.help = owner->freed ? "free the memory only after its last use"
                            : "sizes count bytes: compare this one with the allocation's";
  report({found}, host_call());
  return false;
}

// On the source route a variable lies in no allocation, and only the direction tells it from the host's
// memory.
cudaMemoryType type_of(box_place place, bool is_said_to_be_device) {
  if (const allocation* owner = allocation_near(place.first)) return owner->type;
  return is_said_to_be_device ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
}
cudaMemoryType target_type(box_place to, cudaMemcpyKind kind) {
  return type_of(to, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
}
cudaMemoryType source_type(box_place from, cudaMemcpyKind kind) {
  return type_of(from, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
}

void add_touch(operation& to, box_place place, box_size size, bool writes) {
  touch& added = to.touched.emplace_back();
  added.writes = writes;
  for_each_row(size, [&](std::size_t row, std::size_t slice) {
    added.bytes.add_range(row_of(place, row, slice), size.width);
  });
}

template <class F>
action action_of(operation described, F work) {
  if (is_checked()) described.host_calls = host_calls();
  if (!is_checked()) described.touched.clear();
  return [described = std::move(described), work](past& before) {
    perform(before, [&](operation& done) {
      done = described;
      work();
    });
    return cudaSuccess;
  };
}

cudaError_t submit_and_wait_if(cudaStream_t stream, action work, bool waits) {
  if (!work) return failure(cudaErrorInvalidValue);
  if (const cudaError_t error = submit(stream, std::move(work))) return error;
  return waits && !is_capturing(stream) ? cudaStreamSynchronize(stream) : cudaSuccess;
}

}  // namespace

action copy_of(box_place to, box_place from, box_size size, cudaMemcpyKind kind) {
  if (is_empty(size)) return do_nothing;
  const auto lock = lock_device();
  if (!is_usable(to, size, "writes") || !is_usable(from, size, "reads")) return {};
  operation copy{"a copy", nullptr, {}, {}};
  if (target_type(to, kind) != cudaMemoryTypeUnregistered) add_touch(copy, to, size, true);
  if (source_type(from, kind) != cudaMemoryTypeUnregistered) add_touch(copy, from, size, false);
  return action_of(std::move(copy), [=] {
    for_each_row(size, [&](std::size_t row, std::size_t slice) {
      copy_memory(row_of(to, row, slice), row_of(from, row, slice), size.width);
    });
  });
}

action fill_of(box_place to, box_size size, unsigned value, std::size_t value_bytes) {
  if (is_empty(size)) return do_nothing;
  const auto lock = lock_device();
  if (!is_usable(to, size, "writes")) return {};
  operation fill{"a fill", nullptr, {}, {}};
  add_touch(fill, to, size, true);
  return action_of(std::move(fill), [=] {
    for_each_row(size, [&](std::size_t row, std::size_t slice) {
      char* first = row_of(to, row, slice);
      fill_memory(first, static_cast<int>(value), size.width);
      for (std::size_t i = 0; value_bytes > 1 && i < size.width; i += value_bytes)
        std::memcpy(first + i, &value, value_bytes);
    });
  });
}

cudaError_t submit_copy(box_place to, box_place from, box_size size, cudaMemcpyKind kind, cudaStream_t stream,
                        bool is_async) {
  const auto lock = lock_device();
  const cudaMemoryType target = target_type(to, kind);
  const cudaMemoryType source = source_type(from, kind);
  const auto is_hosts = [](cudaMemoryType type) { return type <= cudaMemoryTypeHost; };
  const bool waits = is_async ? target == cudaMemoryTypeUnregistered || (is_hosts(target) && is_hosts(source))
                              : target != cudaMemoryTypeDevice || source != cudaMemoryTypeDevice;
  return submit_and_wait_if(stream, copy_of(to, from, size, kind), waits);
}

cudaError_t submit_fill(box_place to, box_size size, int byte, cudaStream_t stream, bool is_async) {
  const auto lock = lock_device();
  return submit_and_wait_if(stream, fill_of(to, size, byte),
                            !is_async && type_of(to, true) != cudaMemoryTypeDevice);
}

}  // namespace upsweep::sim::detail

cudaError_t cudaMemset(void* to, int byte, std::size_t bytes) {
  return submit_fill({to}, {bytes}, byte, nullptr, false);
}

cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t stream) {
  return submit_fill({to}, {bytes}, byte, stream, true);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return submit_copy({to}, {from}, {bytes}, kind, nullptr, false);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return submit_copy({to}, {from}, {bytes}, kind, stream, true);
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return submit_copy({to, to_pitch}, {from, from_pitch}, {width, height}, kind, nullptr, false);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return submit_copy({to, to_pitch}, {from, from_pitch}, {width, height}, kind, stream, true);
}
