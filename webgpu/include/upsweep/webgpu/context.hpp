// A user's WebGPU device, with the pipelines and the scratch memory that Upsweep keeps on it.
#pragma once

#include <webgpu.h>

#include <memory>
#include <string>

namespace upsweep::webgpu {

namespace detail {
class device;
}

// None of these changes a result. Where a size is 0, the device's limits decide.
struct context_options {
  // Leaves the device's subgroups unused.
  bool emulate_subgroups = false;
  // The width of a warp: 4, 8, 16 or 32. Subgroups are used where they are at least this wide.
  int lanes = 0;
  // How many more times a tile asks for an earlier tile's result before it does that work itself.
  int patience = 256;
  // Runs the tiles in the worst order, to show what a device that promises no progress might do.
  bool last_tile_first = false;
  int scan_items_per_thread = 0;
  int sort_keys_per_thread = 0;
};

class context {
 public:
  explicit context(WGPUDevice device, const context_options& options = {});
  context(context&&) noexcept;
  context& operator=(context&&) noexcept;
  ~context();

  // Later calls add their commands to this encoder. It must be unfinished then, with no pass open.
  context& record_into(WGPUCommandEncoder encoder);

  bool uses_subgroups() const;

  // Throws an error that the device reported after its call had returned, as any later verb would. Returns
  // whether the device has answered for all calls so far.
  bool check_errors();

  // WGSL that declares the subgroup layer for workgroups of `threads`. It goes first in a user's shader.
  std::string subgroup_source(int threads) const;

  // One u32, to bind or copy from: how many times a workgroup has done another tile's work.
  WGPUBuffer fallback_counter() const;

  detail::device& internals() { return *device_; }

 private:
  std::unique_ptr<detail::device> device_;
};

}  // namespace upsweep::webgpu
