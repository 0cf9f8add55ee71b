#include "host/timeline.hpp"

#include <fmt/core.h>

#include <deque>

#include "check/shadow.hpp"
#include "host/host_state.hpp"
#include "host/page_guard.hpp"
#include "runtime/lasting.hpp"
#include "runtime/report.hpp"

namespace upsweep::sim::detail {
namespace {

struct pending_operation : operation {
  std::vector<guarded_pages> pages;
};

struct timeline {
  std::deque<pending_operation> pending;  // that the host has not waited for, oldest first
  past of_host;
  std::uint64_t operations = 0;
};

site site_of(const touch& made) {
  site where = no_site;
  for (auto code = made.code.rbegin(); code != made.code.rend(); ++code) where = sites().intern(where, *code);
  return where;
}

const char* verb(bool writes) { return writes ? "writes" : "reads"; }

finding explain(const operation& later, const touch& mine, const operation& earlier, const touch& theirs,
                const char* byte) {
  finding found;
  found.kind = fault::global_race;
  found.is_of_streams = true;
  found.where = site_of(mine);
  found.message = fmt::format("{} {} global memory that {} {}, and nothing orders the two", later.name,
                              verb(mine.writes), earlier.name, verb(theirs.writes));
  found.notes = {{site_of(theirs),
                  fmt::format("{} {} {} here", earlier.name, verb(theirs.writes), describe_global(byte)),
                  earlier.host_calls}};
  return found;
}

// One for each earlier operation that conflicts.
std::vector<finding> races_of(const operation& later, const past& before) {
  std::vector<finding> races;
  const auto compare = [&](const operation& earlier) {
    for (const touch& mine : later.touched) {
      for (const touch& theirs : earlier.touched) {
        const char* byte = mine.may_race_with(theirs) ? mine.bytes.first_in_common(theirs.bytes) : nullptr;
        if (byte) return races.push_back(explain(later, mine, earlier, theirs, byte));
      }
    }
  };
  for (const operation& earlier : lasting<timeline>().pending) {
    if (!before.holds(earlier.number)) compare(earlier);
  }
  return races;
}

void report_races(std::vector<finding> races, const operation& later, const char* help) {
  if (races.empty()) return;
  for (finding& found : races) found.help = help;
  kernel_launch call;
  call.kernel = later.kernel;
  call.host_calls = later.host_calls;
  report(races, call);
}

bool check_host_access(const char* byte, bool writes, std::vector<const void*> calls) {
  operation access{"the host", nullptr, std::move(calls), {{writes, false, {}, {}}}};
  access.touched[0].bytes.add_range(byte, 1);
  const std::vector<finding> races = races_of(access, lasting<timeline>().of_host);
  report_races(
      races, access,
      "the work may still be running: wait for it first, with cudaStreamSynchronize, cudaEventSynchronize or "
      "cudaDeviceSynchronize");
  return !races.empty();
}

void guard_pending() {
  std::vector<guarded_pages> all;
  for (const pending_operation& next : lasting<timeline>().pending)
    all.insert(all.end(), next.pages.begin(), next.pages.end());
  guard_pages(std::move(all), check_host_access);
}

template <class Predicate>
void forget_pending(Predicate is_needless) {
  auto& pending = lasting<timeline>().pending;
  pending.erase(std::remove_if(pending.begin(), pending.end(), is_needless), pending.end());
}

}  // namespace

void past::add(std::uint64_t number) {
  past one;
  one.latest_ = number;
  one.bits_[0] = true;
  join(one);
}

void past::join(const past& other) {
  const std::uint64_t latest = std::max(latest_, other.latest_);
  bits_ = bits_ << (latest - latest_) | other.bits_ << (latest - other.latest_);
  latest_ = latest;
}

void perform(past& before, const std::function<void(operation&)>& work) {
  auto& [pending, of_host, operations] = lasting<timeline>();
  lift_guard();
  pending_operation done;
  work(done);
  if (!done.touched.empty()) {
    before.join(of_host);
    report_races(
        races_of(done, before), done,
        "put both on one stream, or record an event after the first and have the other's stream wait for "
        "it with cudaStreamWaitEvent");
    before.add(done.number = ++operations);
    // Whatever would race with an operation would also race with a later repeat of it.
    forget_pending([&](const operation& old) {
      return done.number - old.number >= past::remembered ||
             (before.holds(old.number) && old.touched == done.touched);
    });
    done.pages = pages_of(done.touched);
    pending.push_back(std::move(done));
  }
  guard_pending();
}

void forget_operations_on(const allocation& freed) {
  const auto start = reinterpret_cast<std::uintptr_t>(freed.start);
  for (operation& old : lasting<timeline>().pending) {
    for (touch& made : old.touched) made.bytes.erase_words(start / 64, (start + freed.bytes + 63) / 64);
  }
}

void host_waits_for(const past& done) {
  const auto lock = lock_device();
  past& of_host = lasting<timeline>().of_host;
  of_host.join(done);
  forget_pending([&](const operation& old) { return of_host.holds(old.number); });
  guard_pending();
}

}  // namespace upsweep::sim::detail
