#include "xla_handler.hpp"

#include <algorithm>
#include <vector>

#include "internals.hpp"
#include "request.hpp"
#include "xla_abi.hpp"

namespace upsweep::python {
namespace {

constexpr const char* name = "upsweep";

template <class Arguments, class... Fields>
Arguments arguments_of(Fields... fields) {
  return {{sizeof(Arguments), nullptr}, fields...};
}

// It also disposes of the error.
[[maybe_unused]] bool has_failed(const xla::frame& frame, xla::error* outcome) {
  if (outcome == nullptr) return false;
  auto disposal = arguments_of<xla::error_disposal>(outcome);
  frame.api->destroy_error(&disposal);
  return true;
}

view view_of_buffer(const xla::buffer& buffer, int device) {
  const int* const known = std::find(std::begin(xla::type_numbers), std::end(xla::type_numbers), buffer.type);
  if (known == std::end(xla::type_numbers) || buffer.rank > most_given_axes)
    fail(name, "an array has XLA's type %d and %lld axes", buffer.type, printable(buffer.rank));
  view x{nullptr, {}, device, {}};
  for (std::int64_t d = 0; d < buffer.rank; ++d) x.axes.append({buffer.sizes[d], 0});
  if (buffer.rank == 0) x.axes.append({1, 0});
  return x.packed_at(buffer.data, static_cast<dtype>(known - xla::type_numbers));
}

void read_request(const xla::frame& frame, int device, request& asked) {
  const auto& numbers = *static_cast<const xla::numbers*>(frame.given.values[0]);
  const auto& verb = *static_cast<const xla::text*>(frame.given.values[1]);
  asked.verb = {verb.data, verb.size};
  std::copy_n(numbers.data + 1, std::min<std::size_t>(numbers.count - 1, request::most_options),
              asked.options);
  for (int k = 0, next = 0; k < request::most_arrays; ++k) {
    if ((numbers.data[0] >> k & 1) != 0)
      asked.arrays[k] = view_of_buffer(*frame.arguments.each[next++], device);
    if (k < frame.results.count) asked.results[k] = view_of_buffer(*frame.results.each[k], device);
  }
}

// XLA lends none on the CPU.
class heap_lender final : public lender {
 public:
  void* lend(std::int64_t bytes) override {
    return lent_.emplace_back(new std::max_align_t[divide_up<std::int64_t>(bytes, sizeof(std::max_align_t))])
        .get();
  }
  bool serves_captures() override { return false; }

 private:
  std::vector<std::unique_ptr<std::max_align_t[]>> lent_;
};

void run_on_cpu(const xla::frame& frame) {
  request asked;
  read_request(frame, on_cpu, asked);
  heap_lender memory;
  run_on_host(asked, memory);
}

#if UPSWEEP_PYTHON_HAS_DEVICE
// XLA reuses what comes back only later in the stream.
class pool_lender final : public lender {
 public:
  explicit pool_lender(const xla::frame& frame) : frame_(frame) {}
  pool_lender(const pool_lender&) = delete;
  pool_lender& operator=(const pool_lender&) = delete;
  ~pool_lender() override {
    for (xla::deallocation& each : lent_) has_failed(frame_, frame_.api->deallocate(&each));
  }

  void* lend(std::int64_t bytes) override {
    constexpr std::size_t most_alignment = 16;  // XLA refuses more
    auto asked =
        arguments_of<xla::allocation>(frame_.run, static_cast<std::size_t>(bytes), most_alignment, nullptr);
    if (has_failed(frame_, frame_.api->allocate(&asked)))
      fail(error_kind::no_memory, name, "XLA has no %lld bytes of scratch to lend", printable(bytes));
    lent_.push_back(arguments_of<xla::deallocation>(frame_.run, asked.bytes, asked.data));
    return asked.data;
  }
  bool serves_captures() override { return false; }

 private:
  const xla::frame& frame_;
  std::vector<xla::deallocation> lent_;
};

void run_on_gpu(const xla::frame& frame) {
  auto queue = arguments_of<xla::question<void*>>(frame.run, nullptr);
  auto device = arguments_of<xla::question<std::int32_t>>(frame.run, 0);
  if (has_failed(frame, frame.api->get_stream(&queue)) || has_failed(frame, frame.api->get_device(&device)))
    fail(error_kind::device, name, "XLA names no stream for the call");
  request asked;
  read_request(frame, device.answer, asked);
  pool_lender memory(frame);
  run_on_device(asked, {device.answer, reinterpret_cast<std::uintptr_t>(queue.answer)}, memory);
}
#else
void run_on_gpu(const xla::frame& /*frame*/) {
  fail(error_kind::device, name, "it was built without CUDA; install it again with nvcc on the PATH");
}
#endif

template <void Run(const xla::frame&)>
xla::error* handle(const xla::frame* frame) noexcept {
  if (frame->extensions != nullptr && frame->extensions->kind == xla::extension_kind::metadata) {
    xla::metadata& answer = *static_cast<xla::metadata_extension*>(frame->extensions)->answer;
    answer.wanted = arguments_of<xla::version>(xla::major_version, xla::minor_version);
    answer.traits = 0;
    return nullptr;
  }
  const auto report = [&](const std::exception& failure, xla::error_code code) {
    auto arguments = arguments_of<xla::error_arguments>(failure.what(), code);
    return frame->api->create_error(&arguments);
  };
  try {
    Run(*frame);
    return nullptr;
  } catch (const error& failure) {
    return report(failure, failure.kind() == error_kind::bad_argument ? xla::error_code::invalid_argument
                           : failure.kind() == error_kind::no_memory  ? xla::error_code::resource_exhausted
                                                                      : xla::error_code::internal);
  } catch (const std::exception& failure) {
    return report(failure, xla::error_code::resource_exhausted);
  }
}

}  // namespace

void* xla_handler(bool is_for_gpu) {
  return reinterpret_cast<void*>(is_for_gpu ? &handle<run_on_gpu> : &handle<run_on_cpu>);
}

}  // namespace upsweep::python
