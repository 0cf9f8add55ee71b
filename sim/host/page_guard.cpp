#include "host/page_guard.hpp"

#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "host/host_state.hpp"
#include "runtime/allocations.hpp"
#include "runtime/lasting.hpp"
#include "runtime/pages.hpp"
#include "runtime/places.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): footprints and saved registers hold addresses as numbers.
namespace upsweep::sim::detail {
namespace {

struct guard_state {
  std::vector<guarded_pages> pages;
  access_check check = nullptr;
  struct sigaction old_action{};
};

std::uintptr_t page_down(std::uintptr_t address) { return address / page_bytes * page_bytes; }
std::uintptr_t page_up(std::uintptr_t address) { return page_down(address + page_bytes - 1); }

void protect(std::uintptr_t first, std::uintptr_t end, int rights) {
  mprotect(reinterpret_cast<void*>(first), end - first, rights);
}

void on_fault(int /*number*/, siginfo_t* info, void* context) {
  const auto lock = lock_device();
  const auto& state = lasting<guard_state>();
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  const auto holds = [&](const guarded_pages& pages) {
    return pages.first <= address && address < pages.end;
  };
  // Any other fault happens again, under the program's own handler.
  if (std::none_of(state.pages.begin(), state.pages.end(), holds)) return lift_guard();
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* instruction = reinterpret_cast<const char*>(registers[REG_RIP]);
  std::vector<const void*> calls = host_calls();
  // A line is looked up just before each address, as suits a return address.
  std::replace<decltype(calls.begin()), const void*>(calls.begin(), calls.end(), instruction,
                                                     instruction + 1);
  constexpr greg_t was_a_write = 2;
  if (state.check(static_cast<char*>(info->si_addr), (registers[REG_ERR] & was_a_write) != 0,
                  std::move(calls)))
    return lift_guard();
  protect(page_down(address), page_down(address) + page_bytes, PROT_READ | PROT_WRITE);
}

// A system call fails on a protected page with no signal, so pages that hold other bytes are left open.
// Only a range that fills no page is worth that risk, and only in memory that the runtime has mapped.
void add_pages(std::vector<guarded_pages>& all, bool writes, std::uintptr_t first, std::uintptr_t end) {
  const allocation* owner = allocation_near(reinterpret_cast<void*>(first));
  if (!owner || owner->freed || owner->type == cudaMemoryTypeDevice) return;
  guarded_pages pages{writes, page_up(first), page_down(end)};
  if (owner->written && pages.first >= pages.end) pages = {writes, page_down(first), page_up(end)};
  if (owner->written && end >= reinterpret_cast<std::uintptr_t>(owner->start) + owner->bytes)
    pages.end = page_up(end);
  if (pages.first < pages.end) all.push_back(pages);
}

}  // namespace

std::vector<guarded_pages> pages_of(const footprint& touched) {
  std::vector<guarded_pages> all;
  for (const touch& made : touched) {
    // The host may be meant to watch a flag.
    if (made.is_atomic) continue;
    const auto& runs = made.bytes.runs();
    for (std::size_t i = 0, last = 0; i < runs.size(); i = ++last) {
      while (last + 1 < runs.size() && (runs[last + 1].first - runs[last].end) * 64 < page_bytes) ++last;
      add_pages(all, made.writes, runs[i].first * 64 + __builtin_ctzll(runs[i].mask),
                runs[last].end * 64 - __builtin_clzll(runs[last].mask));
    }
  }
  return all;
}

void guard_pages(std::vector<guarded_pages> pages, access_check check) {
  lift_guard();
  if (pages.empty()) return;
  auto& state = lasting<guard_state>();
  // Those that are only read go first, so that a write's protection wins.
  std::sort(pages.begin(), pages.end(), [](const guarded_pages& a, const guarded_pages& b) {
    return std::tie(a.is_written, a.first) < std::tie(b.is_written, b.first);
  });
  for (const guarded_pages& next : pages) {
    guarded_pages* last = state.pages.empty() ? nullptr : &state.pages.back();
    if (last && last->is_written == next.is_written && next.first <= last->end) {
      last->end = std::max(last->end, next.end);
    } else {
      state.pages.push_back(next);
    }
  }
  state.check = check;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &state.old_action);
  for (const guarded_pages& next : state.pages)
    protect(next.first, next.end, next.is_written ? PROT_NONE : PROT_READ);
}

void lift_guard() {
  auto& state = lasting<guard_state>();
  if (state.pages.empty()) return;
  for (const guarded_pages& next : state.pages) protect(next.first, next.end, PROT_READ | PROT_WRITE);
  state.pages.clear();
  sigaction(SIGSEGV, &state.old_action, nullptr);
}

}  // namespace upsweep::sim::detail
// NOLINTEND(performance-no-int-to-ptr)
