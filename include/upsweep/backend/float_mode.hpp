// The floating-point mode of a CPU thread, which a caller or any library may have changed.
#pragma once

#include <cstdint>

#if !defined(__GNUC__) || !(defined(__x86_64__) || defined(__aarch64__))
#include <cfenv>
#endif

namespace upsweep::detail {

// While it lives, its thread computes as a GPU does: it rounds to nearest, and keeps denormals. Setting a
// mode is slow, so the usual one is only read.
class standard_float_mode {
 public:
  standard_float_mode() { swap(); }
  standard_float_mode(const standard_float_mode&) = delete;
  standard_float_mode& operator=(const standard_float_mode&) = delete;
  ~standard_float_mode() { swap(); }

 private:
#if defined(__GNUC__) && defined(__x86_64__)
  void swap() {
    constexpr std::uint32_t sse_modes = 0xffc0;  // all of MXCSR but the flags
    constexpr std::uint16_t x87_modes = 0x0f00;  // the rounding and precision of `long double`
    std::uint32_t sse = 0;
    std::uint16_t x87 = 0;
    asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    if ((sse & sse_modes) == sse_ && (x87 & x87_modes) == x87_) return;
    const std::uint32_t next_sse = (sse & ~sse_modes) | sse_;
    const auto next_x87 = static_cast<std::uint16_t>((x87 & ~x87_modes) | x87_);
    asm volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(next_sse), "m"(next_x87) : "memory");
    sse_ = sse & sse_modes;
    x87_ = x87 & x87_modes;
  }

  std::uint32_t sse_ = 0x1f80;
  std::uint16_t x87_ = 0x0300;
#elif defined(__GNUC__) && defined(__aarch64__)
  void swap() {
    std::uint64_t fpcr = 0;
    asm volatile("mrs %0, fpcr" : "=r"(fpcr));
    if (fpcr == fpcr_) return;
    asm volatile("msr fpcr, %0" : : "r"(fpcr_) : "memory");
    fpcr_ = fpcr;
  }

  std::uint64_t fpcr_ = 0;
#else
  void swap() {
    if (!is_saved_) std::fegetenv(&saved_);
    std::fesetenv(is_saved_ ? &saved_ : FE_DFL_ENV);
    is_saved_ = true;
  }

  std::fenv_t saved_{};
  bool is_saved_ = false;
#endif
};

}  // namespace upsweep::detail
