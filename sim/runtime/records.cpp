#include "runtime/records.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "runtime/places.hpp"
#include "runtime/selection.hpp"

namespace upsweep::sim::detail {
namespace {

using json = nlohmann::ordered_json;

const char* record_file() { return std::getenv("UPSWEEP_SIM_RECORDS"); }

[[gnu::destructor(200)]] void record_input() {
  if (has_read_input()) record({{"read_input", true}});
}

}  // namespace

bool is_under_upsweep_check() { return record_file() != nullptr; }

// A stream gets its buffer at its first read.
bool has_read_input() { return __fbufsize(stdin) > 0; }

// One write for each, so that the records of a program's processes do not mix.
void record(const json& entry) {
  if (!is_under_upsweep_check()) return;
  const std::string line = entry.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
  const int file = open(record_file(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(file, line.data(), line.size()) < 0) std::perror("upsweep simulator: cannot tell upsweep-check");
  close(file);
}

void record_launch(const kernel_launch& launch, bool was_checked, const cost& counted) {
  if (!is_under_upsweep_check()) return;
  record({{"launch",
           {{"kernel", kernel_name(launch.kernel)},
            {"checked", was_checked},
            {"blocks", volume(launch.grid)},
            {"threads", volume(launch.block)},
            {"operations", counted.operations},
            {"shuffles", counted.shuffles},
            {"votes", counted.votes},
            {"barriers", counted.barriers},
            {"depth", counted.depth},
            {"busy_threads", counted.busy_threads}}}});
}

bool record_progress(const kernel_launch& launch, bool is_checked, std::uint64_t blocks_done,
                     std::uint64_t blocks) {
  using namespace std::chrono;
  static const steady_clock::time_point deadline(
      milliseconds(number_from_environment("UPSWEEP_SIM_DEADLINE")));
  static steady_clock::time_point last = steady_clock::now();
  const auto now = steady_clock::now();
  const bool is_late = deadline != steady_clock::time_point{} && now >= deadline;
  if (!is_late && now - last < seconds(1)) return true;
  last = now;
  if (is_under_upsweep_check()) {
    record({{"running",
             {{"kernel", kernel_name(launch.kernel)},
              {"checked", is_checked},
              {"blocks_done", blocks_done},
              {"blocks", blocks}}}});
  }
  return !is_late;
}

}  // namespace upsweep::sim::detail
