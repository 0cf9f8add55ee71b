#include "device.hpp"

namespace upsweep::webgpu {

context::context(WGPUDevice device, const context_options& options)
    : device_(std::make_unique<detail::device>(device, options)) {}
context::context(context&&) noexcept = default;
context& context::operator=(context&&) noexcept = default;
context::~context() = default;

context& context::record_into(WGPUCommandEncoder encoder) {
  if (encoder == nullptr) detail::fail("record_into", "encoder is null");
  wgpuCommandEncoderAddRef(encoder);
  device_->encoder = detail::own(encoder);
  return *this;
}

bool context::uses_subgroups() const { return device_->uses_subgroups; }

std::string context::subgroup_source(int threads) const {
  const int lanes = device_->options.lanes;
  if (threads < lanes || (threads & (threads - 1)) != 0) {
    detail::fail("subgroup_source", "threads is " + std::to_string(threads) +
                                        ", but must be a power of two no less than " + std::to_string(lanes));
  }
  return detail::expand(device_->subgroup_layer(threads));
}

bool context::check_errors() { return device_->errors.check(); }

WGPUBuffer context::fallback_counter() const { return device_->fallback_counter(); }

}  // namespace upsweep::webgpu
