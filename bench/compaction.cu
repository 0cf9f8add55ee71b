// select and its kin.
#include <upsweep/offsets.hpp>
#include <upsweep/select.hpp>

#include "peer.hpp"

namespace bench {

using word = std::uint32_t;

struct is_below {
  word limit;
  UPSWEEP_HOST_DEVICE bool operator()(word x) const { return x < limit; }
};

enum class selection : std::uint8_t { by_predicate, by_flags, partition };

outcome select(selection way, double share, int n = large<word>) {
  up::context gpu;
  const is_below keep{static_cast<word>(share * 0x1p32)};
  const auto items =
      tabulate<word>(gpu, n, [] __device__(std::int64_t i) { return static_cast<word>(random_bits(i)); });
  const word* in = items.data();
  const auto flags = tabulate<std::uint8_t>(gpu, n, [=] __device__(std::int64_t i) { return keep(in[i]); });
  auto out = output<word>(gpu, n);
  auto rejected = output<word>(gpu, n);
  auto counts = output<int>(gpu, 1);
  const double ours = micros([&] {
    if (way == selection::by_predicate) up::select(gpu, in, out, counts.data(), n, keep);
    if (way == selection::by_flags) up::select_flagged(gpu, in, flags, out, counts.data(), n);
    if (way == selection::partition) up::partition(gpu, in, out, rejected, counts.data(), n, keep);
  });
  auto ranks = output<int>(gpu, n + 1);
  up::offsets(gpu, flags, ranks, n);
  const int kept = counts.to_host()[0];
  const bool has_back = way == selection::partition;
  const bool is_right = holds_for_all(
      gpu, n,
      [=, rank = ranks.data(), front = out.data(), back = rejected.data()] __device__(std::int64_t i) {
        if (rank[0] != 0 || rank[i + 1] != rank[i] + keep(in[i]) || rank[n] != kept) return false;
        return keep(in[i]) ? front[rank[i]] == in[i] : !has_back || back[i - rank[i]] == in[i];
      });
  peer_time theirs;
  if (way == selection::by_predicate) theirs = peer::select(in, out.data(), counts.data(), n, keep);
  if (way == selection::by_flags)
    theirs = peer::select_flagged(in, flags.data(), out.data(), counts.data(), n);
  if (way == selection::partition) theirs = peer::partition(in, out.data(), counts.data(), n, keep);
  return {(way == selection::by_flags ? 5.0 : 4.0) * n + 4.0 * (has_back ? n : kept), ours, theirs, is_right};
}

enum class run_verb : std::uint8_t { unique, run_lengths, reduce_by_key };

outcome runs(run_verb verb, int mean_length) {
  constexpr int n = large<word>;
  up::context gpu;
  auto keys =
      tabulate<int>(gpu, n, [=] __device__(std::int64_t i) { return random_bits(~i) % mean_length == 0; });
  up::inclusive_scan(gpu, keys, keys, n);
  const int* key = keys.data();
  const auto in = climbs<float>(gpu, n);
  auto firsts = output<int>(gpu, n);
  auto results = output<int>(gpu, n);
  auto counts = output<int>(gpu, 1);
  int* const first = firsts.data();
  int* const length = results.data();
  auto* const sum = reinterpret_cast<float*>(length);
  const double ours = micros([&] {
    if (verb == run_verb::unique) up::unique(gpu, key, first, counts.data(), n);
    if (verb == run_verb::run_lengths) up::run_lengths(gpu, key, first, length, counts.data(), n);
    if (verb == run_verb::reduce_by_key) up::reduce_by_key(gpu, key, in.data(), first, sum, counts.data(), n);
  });
  const int count = counts.to_host()[0];
  // Each key is one more than the last, so it tells the number of its run.
  const bool is_right = holds_for_all(gpu, n, [=] __device__(std::int64_t i) {
    if (i > 0 && key[i] == key[i - 1]) return true;
    std::int64_t end = i;
    while (end < n && key[end] == key[i]) ++end;
    const int run = key[i] - key[0];
    return first[run] == key[i] && (end < n || count == run + 1) &&
           (verb != run_verb::run_lengths || length[run] == end - i) &&
           (verb != run_verb::reduce_by_key || sum[run] == climb<float>(i, end));
  });
  peer_time theirs;
  if (verb == run_verb::unique) theirs = peer::unique(key, first, counts.data(), n);
  if (verb == run_verb::run_lengths) theirs = peer::run_lengths(key, first, length, counts.data(), n);
  if (verb == run_verb::reduce_by_key)
    theirs = peer::sum_by_key(key, in.data(), first, sum, counts.data(), n);
  return {(verb == run_verb::reduce_by_key ? 8.0 : 4.0) * n + (verb == run_verb::unique ? 4.0 : 8.0) * count,
          ours, theirs, is_right};
}

void add_compaction_cases(case_list& cases) {
  for (const int percent : {1, 50, 99}) {
    const std::string keeping = ", keeping " + std::to_string(percent) + "%";
    cases.insert(
        cases.end(),
        {{"select/by predicate" + keeping, [=] { return select(selection::by_predicate, percent / 100.0); }},
         {"select/by flags" + keeping, [=] { return select(selection::by_flags, percent / 100.0); }},
         {"select/partition" + keeping, [=] { return select(selection::partition, percent / 100.0); }}});
  }
  for (const int log : {16, 20, 22, 24})
    cases.push_back({"select/by predicate, 2^" + std::to_string(log),
                     [=] { return select(selection::by_predicate, 0.5, (1 << log) - 3); }});
  for (const int length : {4, 256}) {
    const std::string of = ", runs of about " + std::to_string(length);
    cases.insert(cases.end(),
                 {{"runs/unique" + of, [=] { return runs(run_verb::unique, length); }},
                  {"runs/run_lengths" + of, [=] { return runs(run_verb::run_lengths, length); }},
                  {"runs/reduce_by_key" + of, [=] { return runs(run_verb::reduce_by_key, length); }}});
  }
}

}  // namespace bench
