#include "source/signals.hpp"

#include <fmt/core.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <string_view>
#include <utility>

#include "check/shadow.hpp"
#include "runtime/executable.hpp"
#include "runtime/pages.hpp"
#include "runtime/scheduler.hpp"
#include "source/fibers.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr long tick_nanoseconds = 20'000'000;
constexpr int repeats_of_a_frozen_thread = 16;

finding pending_stop;

// Leaves the handler by returning, so that the signal mask and the stack are those of ordinary code.
void stop_after_handler(mcontext_t& machine, fault kind, std::string message, const char* help) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): registers are saved as integers.
  const char* instruction = reinterpret_cast<const char*>(machine.gregs[REG_RIP]);
  pending_stop =
      finding_by(*running, kind, sites().intern(running->calls, instruction + 1), std::move(message));
  pending_stop.help = help;
  void (*stop)() = [] { active->stop(pending_stop); };
  machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(stop);
  // The thread's frames are no longer needed, and may have filled its stack.
  machine.gregs[REG_RSP] = reinterpret_cast<greg_t>(running->stack) - 8;
}

void on_bad_address(int number, siginfo_t* info, void* context) {
  // The host's own crash happens again when the handler returns.
  if (!running) return void(std::signal(number, SIG_DFL));
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  if (reinterpret_cast<greg_t>(running->stack - stack_bytes) >= machine.gregs[REG_RSP]) {
    return stop_after_handler(
        machine, fault::out_of_bounds,
        fmt::format("thread {} overflows its stack of {} KiB", running->rank, stack_bytes >> 10),
        "recurse less deeply, or move large arrays to device memory");
  }
  stop_after_handler(machine, fault::out_of_bounds,
                     fmt::format("thread {} uses a bad address", running->rank) +
                         (info->si_code == SI_KERNEL ? "" : ": " + describe_global(info->si_addr)),
                     "check the pointer, its alignment and the index");
}

// The length of an x86-64 `div` or `idiv`: prefixes, the opcode, and an operand.
int division_length(const unsigned char* code) {
  int at = 0;
  while (code[at] != 0xf6 && code[at] != 0xf7) ++at;
  const int mode = code[at + 1] >> 6;
  const int operand = code[at + 1] & 7;
  const bool has_index = mode != 3 && operand == 4;
  const int base = has_index ? code[at + 2] & 7 : operand;
  const int displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  return at + 2 + has_index + displacement;
}

// A GPU gives some value for an integer divided by zero, and goes on.
void on_division(int number, siginfo_t* info, void* context) {
  if (!running) return void(std::signal(number, SIG_DFL));
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_RIP] += division_length(static_cast<const unsigned char*>(info->si_addr));
  registers[REG_RAX] = registers[REG_RDX] = 0xffffffff;
}

std::size_t hash_bytes(const void* first, std::size_t bytes) {
  return std::hash<std::string_view>{}({static_cast<const char*>(first), bytes});
}

// A thread that keeps the processor, and is seen again and again with the same registers and stack, is in a
// loop that nothing can end.
void on_tick(int /*number*/, siginfo_t* /*info*/, void* context) {
  static std::array<std::size_t, 1024> seen;
  static std::uint64_t step = 0;
  static int repeats = 0;
  if (!running) return;
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  const auto used =
      static_cast<std::size_t>(reinterpret_cast<greg_t>(running->stack) - machine.gregs[REG_RSP]);
  if (used > stack_bytes) return;
  if (std::exchange(step, active->steps()) != active->steps()) repeats = 0;
  const std::size_t state = step + hash_bytes(machine.gregs, (REG_RIP + 1) * sizeof(greg_t)) +
                            hash_bytes(machine.fpregs->_xmm, sizeof machine.fpregs->_xmm) +
                            hash_bytes(running->stack - used, used);
  repeats += std::exchange(seen[state % seen.size()], state) == state;
  // Only the kernel's own code has a line to report. A frozen thread holds no lock that the search needs.
  if (repeats < repeats_of_a_frozen_thread || !has_source_lines(machine.gregs[REG_RIP])) return;
  repeats = 0;
  stop_after_handler(
      machine, fault::deadlock,
      fmt::format("thread {} is in a loop whose condition never changes", running->rank),
      "a loop that waits for another thread must read its flag on every turn, as volatile or with an atomic");
}

struct handled_signal {
  int number;
  void (*handler)(int, siginfo_t*, void*);
  struct sigaction old;
};

std::array<handled_signal, 4> handled = {{{SIGSEGV, on_bad_address, {}},
                                          {SIGBUS, on_bad_address, {}},
                                          {SIGFPE, on_division, {}},
                                          {SIGVTALRM, on_tick, {}}}};

}  // namespace

signal_guard::signal_guard() {
  static char* const handler_stack = map_pages(stack_bytes);
  const stack_t stack{handler_stack, 0, stack_bytes};
  sigaltstack(&stack, &old_stack_);
  for (handled_signal& signal : handled) {
    struct sigaction action{};
    action.sa_sigaction = signal.handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigaction(signal.number, &action, &signal.old);
  }
  sigevent tick{};
  tick.sigev_notify = SIGEV_THREAD_ID;
  tick.sigev_signo = SIGVTALRM;
  tick._sigev_un._tid = gettid();
  timer_create(CLOCK_THREAD_CPUTIME_ID, &tick, &timer_);
  const itimerspec period{{0, tick_nanoseconds}, {0, tick_nanoseconds}};
  timer_settime(timer_, 0, &period, nullptr);
}

signal_guard::~signal_guard() {
  timer_delete(timer_);
  for (const handled_signal& signal : handled) sigaction(signal.number, &signal.old, nullptr);
  sigaltstack(&old_stack_, nullptr);
}

}  // namespace upsweep::sim::detail
