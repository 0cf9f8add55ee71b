// What upsweep-check has learnt from a program's runs, and how it tells the user.
#pragma once

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "runtime/fail.hpp"
#include "tool/options.hpp"

namespace upsweep::tool {

class verdict {
 public:
  using json = nlohmann::ordered_json;

  verdict(const options& chosen, std::string via) : chosen_(&chosen), via_(std::move(via)) {}

  // `records` is the file that the simulator writes during the run: a JSON object on each line.
  void begin_run(const std::string& records);
  // As far as they have been written.
  void read_records();
  void end_run(const ending& end, bool is_late);
  void refuse(std::string why) { refusal_ = std::move(why); }
  void warn(std::string text) { warnings_.push_back(std::move(text)); }

  [[nodiscard]] sim::detail::exit_code status() const;
  [[nodiscard]] bool wants_another_run() const;
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string progress() const;
  [[nodiscard]] json as_json() const;
  void print() const;

  bool read_input = false;
  bool met_unsupported = false;
  std::string output;  // the program's, where it must not mix with JSON

 private:
  struct coverage {
    std::size_t launches = 0;
    std::size_t checked = 0;
  };

  void take(const json& record);
  [[nodiscard]] coverage total() const;
  [[nodiscard]] std::string what_was_covered() const;

  const options* chosen_;
  std::string via_;
  std::ifstream records_;
  std::string unfinished_record_;
  int runs_ = 0;
  std::size_t launches_of_run_ = 0;
  std::string refusal_;
  std::string failure_;
  bool is_out_of_time_ = false;
  json findings_ = json::array();
  json suppressed_ = json::array();
  std::vector<std::string> warnings_;
  json running_;  // the launch that has begun and not ended
  // These two are of the first run.
  std::map<std::string, coverage> kernels_;
  json launches_ = json::array();
};

}  // namespace upsweep::tool
