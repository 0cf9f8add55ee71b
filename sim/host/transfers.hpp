// Copies and fills of rows of bytes.
#pragma once

#include "host/graphs.hpp"

namespace upsweep::sim::detail {

struct box_size {
  std::size_t width;  // in bytes
  std::size_t height = 1;
  std::size_t depth = 1;
};

struct box_place {
  const void* first;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
};

// These two are empty if the arguments are bad.
action copy_of(box_place to, box_place from, box_size size, cudaMemcpyKind kind);
// `value` has `value_bytes` bytes, and is repeated.
action fill_of(box_place to, box_size size, unsigned value, std::size_t value_bytes = 1);

// The host waits as it does on a GPU: always for pageable memory, and not always for a call that is not
// `Async`.
cudaError_t submit_copy(box_place to, box_place from, box_size size, cudaMemcpyKind kind, cudaStream_t stream,
                        bool is_async);
cudaError_t submit_fill(box_place to, box_size size, int byte, cudaStream_t stream, bool is_async);

}  // namespace upsweep::sim::detail
