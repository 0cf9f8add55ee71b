// The one exception that Upsweep throws.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace upsweep {

enum class error_kind : std::uint8_t {
  bad_argument,
  no_memory,
  device,  // the GPU's runtime, or MPI, failed or refused
};

class error : public std::runtime_error {
 public:
  error(error_kind kind, const char* message) : std::runtime_error(message), kind_(kind) {}

  error_kind kind() const noexcept { return kind_; }

 private:
  error_kind kind_;
};

namespace detail {

// "verb: message". Formats as printf does, which costs each user's build less than strings would.
struct message {
  template <class... Values>
  message(const char* verb, const char* format, Values... values) {
    const int used = std::snprintf(text, sizeof text, "%s: ", verb);
    if constexpr (sizeof...(Values) == 0) {
      std::snprintf(text + used, sizeof text - used, "%s", format);
    } else {
      std::snprintf(text + used, sizeof text - used, format, values...);
    }
  }

  void append(const char* more) { std::strncat(text, more, sizeof text - 1 - std::strlen(text)); }
  void print() const { std::fprintf(stderr, "upsweep: %s\n", text); }

  char text[320];
};

[[noreturn]] inline void fail([[maybe_unused]] error_kind kind, const message& complaint) {
#if defined(__cpp_exceptions)
  throw error(kind, complaint.text);
#else
  complaint.print();
  std::abort();
#endif
}

template <class... Values>
[[noreturn]] void fail(error_kind kind, const char* verb, const char* format, Values... values) {
  fail(kind, message(verb, format, values...));
}

template <class... Values>
[[noreturn]] void fail(const char* verb, const char* format, Values... values) {
  fail(error_kind::bad_argument, verb, format, values...);
}

// Runs `step`, and then `recover` if that threw an `Exception`.
template <class Exception, class Step, class Recover>
void try_or(const Step& step, [[maybe_unused]] const Recover& recover) {
#if defined(__cpp_exceptions)
  try {
    step();
  } catch (const Exception&) {
    recover();
  }
#else
  step();
#endif
}

// For "%lld".
constexpr long long printable(std::int64_t value) { return value; }

}  // namespace detail
}  // namespace upsweep
