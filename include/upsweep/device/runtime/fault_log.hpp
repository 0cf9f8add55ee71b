// Bad input that only a kernel can see. It leaves a note in host memory, for whatever waits next to throw.
#pragma once

#include <mutex>
#include <upsweep/device/runtime/status.hpp>
#include <vector>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

// One kind of complaint. Of several before one wait, the earliest kernel's is kept.
struct fault {
  static constexpr int value_bits = 52;

  std::uint64_t* note;
  std::uint64_t kind;

  UPSWEEP_DEVICE void report(std::int64_t value) const {
    if (backend::load_relaxed(note) == 0)
      backend::store_relaxed(note, kind << value_bits | (value & ((std::int64_t{1} << value_bits) - 1)));
  }
};

// A buffer's to_host() may read it from another thread than the context's.
class fault_log {
 public:
  fault_log() = default;
  fault_log(const fault_log&) = delete;
  fault_log& operator=(const fault_log&) = delete;

  // Both texts are literals, and `format` takes one "%lld".
  fault prepare(const char* verb, const char* format, bool is_captured) {
    const std::lock_guard lock(in_use_);
    if (note_ == nullptr) {
      void* memory = nullptr;
      require_memory(verb, sizeof *note_, backend::allocate_shared_with_host(memory, sizeof *note_));
      note_ = static_cast<std::uint64_t*>(memory);
      *note_ = 0;
    }
    for (std::size_t k = 0; k < kinds_.size(); ++k)
      if (kinds_[k].verb == verb && kinds_[k].format == format && kinds_[k].is_captured == is_captured)
        return {note_, k + 1};
    kinds_.push_back({verb, format, is_captured});
    return {note_, kinds_.size()};
  }

  bool is_unused() const { return note_ == nullptr; }

  bool is_empty() {
    const std::lock_guard lock(in_use_);
    return note_ == nullptr || *note_ == 0;
  }

  void throw_if_any() {
    take([](const message& text) { fail(error_kind::bad_argument, text); });
  }

  // For the end, when the device is done with it and nobody is left to throw to.
  void close() {
    take([](const message& text) { text.print(); });
    backend::succeeds(backend::deallocate_shared_with_host(note_));
  }

 private:
  struct complaint {
    const char* verb;
    const char* format;
    bool is_captured;
  };

  template <class Use>
  void take(const Use& use) {
    const std::lock_guard lock(in_use_);
    const std::uint64_t note = note_ == nullptr ? 0 : *static_cast<volatile std::uint64_t*>(note_);
    if (note == 0) return;
    *note_ = 0;
    const std::uint64_t kind = note >> fault::value_bits;
    const complaint& found = kinds_[kind - 1];
    message text(found.verb, found.format, static_cast<long long>(note - (kind << fault::value_bits)));
    if (found.is_captured) text.append(" (from an earlier call, replayed in a graph)");
    use(text);
  }

  std::mutex in_use_;
  std::uint64_t* note_ = nullptr;
  std::vector<complaint> kinds_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
