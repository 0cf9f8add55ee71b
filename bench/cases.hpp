// The benchmark's cases, and what each one reports.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

// Times are for one call, in microseconds. The vendor's library, the peer, may have no such call.
using peer_time = std::optional<double>;

struct outcome {
  double useful_bytes;  // each input read once and each output written once; 0 where memory is not the limit
  double upsweep;
  peer_time peer;
  bool is_right;
};

// A case with an `axis` is one point of a sweep, which a plot draws as a line.
struct bench_case {
  std::string name;
  std::function<outcome()> run;
  std::string axis{};
  double x = 0;
};

struct result {
  const bench_case* of;
  outcome measured;
};

struct machine {
  std::string card;
  std::string peer;
  double copy_gbps;
};

inline double gigabytes_per_second(double bytes, double micros) { return bytes / micros / 1e3; }

using case_list = std::vector<bench_case>;

void add_scan_cases(case_list& cases);
void add_collective_cases(case_list& cases);
void add_shape_cases(case_list& cases);
void add_segment_cases(case_list& cases);
void add_id_cases(case_list& cases);
void add_compaction_cases(case_list& cases);
void add_sort_cases(case_list& cases);
void add_top_k_cases(case_list& cases);

// Throws if there is no GPU.
machine measure_machine(const std::string& peer);
std::string peer_name();

std::string plot_as_svg(const machine& card, const std::vector<result>& results);

}  // namespace bench
