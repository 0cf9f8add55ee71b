// The C library's functions that mean something else in a kernel. upsweep-sim-compile sends a .cu file's
// calls here, and those from host code go on to the library.
#include <fmt/core.h>

#undef NDEBUG  // for the declaration of __assert_fail
#include <cassert>
#include <cstdarg>
#include <ctime>

#include "runtime/report.hpp"
#include "runtime/scheduler.hpp"
#include "source/fibers.hpp"

namespace upsweep::sim::detail {
namespace {

[[noreturn]] void stop_with_failure(const void* code, const std::string& why) {
  active->fail_in(arrive(code), why);
  __builtin_unreachable();
}

}  // namespace

void refuse_at(const void* code, const char* construct) {
  if (!running) report_unsupported(no_site, host_call(), construct);
  const site where = arrive(code).where;
  running = nullptr;
  report_unsupported(where, active->launch, construct);
}

void refuse(const char* construct) { refuse_at(__builtin_return_address(0), construct); }

void trap() { stop_with_failure(__builtin_return_address(0), "a kernel called __trap()"); }

// Counts steps and not time, so that a wait with a time limit ends, and a run can be repeated.
long long device_clock() { return running ? running->clock_reads += 1000 : std::clock(); }

}  // namespace upsweep::sim::detail

using namespace upsweep::sim::detail;

extern "C" {

int upsweep_sim_printf(const char* format,
                       ...) {  // NOLINT(modernize-avoid-variadic-functions): it stands for printf.
  std::va_list arguments;
  va_start(arguments, format);
  char* text = nullptr;
  const int length = running ? vasprintf(&text, format, arguments) : std::vprintf(format, arguments);
  va_end(arguments);
  if (running && length >= 0) {
    const std::string kept(text, length);
    std::free(text);
    active->print(arrive(__builtin_return_address(0)), kept);
  }
  return length;
}

void upsweep_sim_assert_fail(const char* claim, const char* file, unsigned line, const char* function) {
  if (!running) __assert_fail(claim, file, line, function);
  stop_with_failure(__builtin_return_address(0),
                    fmt::format("{}:{}: assertion `{}` failed", file, line, claim));
}

std::clock_t upsweep_sim_clock() { return device_clock(); }

void* upsweep_sim_malloc(std::size_t bytes) {
  if (running) refuse_at(__builtin_return_address(0), "malloc in a kernel");
  return std::malloc(bytes);
}

void* upsweep_sim_new(std::size_t bytes) {
  if (running) refuse_at(__builtin_return_address(0), "new in a kernel");
  return operator new(bytes);
}

void* upsweep_sim_new_array(std::size_t bytes) {
  if (running) refuse_at(__builtin_return_address(0), "new in a kernel");
  return operator new[](bytes);
}

}  // extern "C"
