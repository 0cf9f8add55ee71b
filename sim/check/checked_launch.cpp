#include "check/checked_launch.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "check/checker.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::uint64_t every_value = std::numeric_limits<std::uint64_t>::max();
// Against the first run's zeros, these make huge positive and negative numbers of every type, so that
// tests for zero, comparisons, minima and maxima all notice.
constexpr char stand_ins[] = {'\x7f', '\xfe'};

// A run that starts again after this many watches all reads, so that it need not start a third time.
constexpr std::uint64_t events_worth_keeping = 1 << 16;

// What an undefined value decided, and where.
struct consequence {
  site where;
  const char* what;
};

class investigation {
 public:
  investigation(const kernel_launch& launch, const settings& chosen, std::uint64_t seed)
      : launch_(launch), chosen_(chosen), seed_(seed) {}

  outcome conclude(footprint& touched) {
    outcome result = run_first();
    judge(result);
    touched = first_->memory.commit();
    return result;
  }

 private:
  outcome run_first() {
    for (;;) {
      first_ = std::make_unique<checker>(launch_, chosen_.lanes, watched_, experiment{true, 0, 0, {}});
      outcome result = run(*first_);
      if (!first_->must_watch) return result;
      watched_.allocations.insert(first_->must_watch);
      watched_.everywhere = first_->events.length() > events_worth_keeping;
      first_->memory.swap_versions();
    }
  }

  void judge(outcome& result) {
    std::vector<finding>& findings = result.findings;
    const std::vector<race> races = first_->races->races();
    if (!findings.empty() && findings[0].kind <= fault::divergent_barrier) {
      // Lanes that miss each other at a collective go on to race, which is no news. A race between warps
      // may be what led them astray.
      for (const race& candidate : races) {
        if (candidate.crosses_warps && !candidate.unless_reader_waits) findings.push_back(candidate.found);
      }
      return;
    }
    if (races.empty() && first_->undefined_values == 0) return;
    first_->memory.swap_versions();
    const std::size_t stops = findings.size();
    for (const race& candidate : races) {
      if (!candidate.unless_reader_waits || !reader_waits(*candidate.unless_reader_waits))
        findings.push_back(candidate.found);
    }
    // A read that comes too early finds nothing written, but its fault is the race.
    if (findings.size() == stops && first_->undefined_values > 0 && !is_out_of_time_) {
      const auto found = find_undefined_value_that_matters();
      if (found && !is_out_of_time_) findings = {*found};
    }
    result.is_out_of_time = is_out_of_time_;
    first_->memory.swap_versions();
  }

  outcome run(checker& checks) {
    outcome result = run_launch(launch_, chosen_, seed_, &checks);
    is_out_of_time_ |= result.is_out_of_time;
    trace& events = checks.events;
    if (!events.has_strayed && events.digests.size() < events.most_stretches) events.end_stretch();
    return result;
  }

  bool reader_waits(const stale_read& stale) {
    checker checks(launch_, chosen_.lanes, watched_, {false, 0, 0, stale});
    run(checks);
    checks.memory.swap_versions();
    if (checks.reader_waited || is_out_of_time_) return true;
    return stale.first_bits != stale.bits && reader_waits({stale.event, stale.first_bits, stale.first_bits});
  }

  std::optional<consequence> changed_output() {
    for (chunk* touched : first_->memory.global_chunks()) {
      if (!touched->other_bytes) continue;
      const auto& first_result = *touched->other_bytes;
      if (std::equal(first_result.begin(), first_result.end(), touched->base)) continue;
      if (!touched->in_use) first_->memory.put_in_use(*touched);
      for (std::size_t i = 0; i < chunk::size; ++i) {
        if ((touched->flags[i] & chunk::output) && touched->base[i] != first_result[i]) {
          return consequence{race_finder::writer_of(*touched, i), "an output"};
        }
      }
    }
    return {};
  }

  struct variation {
    std::unique_ptr<checker> checks;
    std::optional<consequence> output;
    [[nodiscard]] bool differs() const { return checks->events.has_strayed || output; }
  };

  variation vary(char stand_in, std::uint64_t varied, std::size_t most_stretches = every_value) {
    variation tried{
        std::make_unique<checker>(launch_, chosen_.lanes, watched_, experiment{false, stand_in, varied, {}}),
        {}};
    tried.checks->events.to_follow = &first_->events;
    tried.checks->events.most_stretches = most_stretches;
    run(*tried.checks);
    if (!tried.checks->events.has_strayed) tried.output = changed_output();
    tried.checks->memory.swap_versions();
    return tried;
  }

  consequence where_traces_part(const trace& strayed) {
    const variation again = vary(0, 0, strayed.digests.size());
    const std::vector<event> usual = again.checks->events.last_stretch();
    const std::vector<event> other = strayed.last_stretch();
    const auto [a, b] = std::mismatch(usual.begin(), usual.end(), other.begin(), other.end());
    if (a == usual.end() || b == other.end() || a->where != b->where) return {no_site, "a branch"};
    return {a->where, a->is_output ? "an output" : "an address or a mask"};
  }

  std::optional<finding> find_undefined_value_that_matters() {
    for (const char stand_in : stand_ins) {
      if (!vary(stand_in, every_value).differs()) continue;
      // A run may differ for a reason of its own, such as a local variable with no value.
      if (vary(stand_in, 0).differs()) return {};
      std::uint64_t harmless = 0;
      std::uint64_t harmful = first_->undefined_values;
      while (harmful - harmless > 1) {
        // The culprit is usually among the first.
        const std::uint64_t middle = std::min(8 * harmless + 1, harmless + (harmful - harmless) / 2);
        (vary(stand_in, middle).differs() ? harmful : harmless) = middle;
      }
      const variation proof = vary(stand_in, harmful);
      if (is_out_of_time_ || !proof.differs() || !proof.checks->last_varied) continue;
      finding found = *proof.checks->last_varied;
      const consequence decided = proof.output ? *proof.output : where_traces_part(proof.checks->events);
      found.message += std::string(", and the value decides ") + decided.what;
      if (decided.where != no_site)
        found.notes.push_back({decided.where, std::string("it decides ") + decided.what + " here"});
      return found;
    }
    return {};
  }

  const kernel_launch& launch_;
  const settings& chosen_;
  std::uint64_t seed_;
  watched_reads watched_;
  std::unique_ptr<checker> first_;
  bool is_out_of_time_ = false;
};

}  // namespace

outcome run_checked(const kernel_launch& launch, const settings& chosen, std::uint64_t seed,
                    footprint& touched) {
  return investigation(launch, chosen, seed).conclude(touched);
}

}  // namespace upsweep::sim::detail
