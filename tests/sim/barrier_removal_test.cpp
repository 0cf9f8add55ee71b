// Takes each barrier out of the library's device kernels in turn, and expects a finding.
#include "barrier_removal.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <set>
#include <string>

namespace {

using barrier = std::pair<std::string, int>;  // a file and a line

std::map<barrier, std::set<std::size_t>> passed_by;  // the numbers of the calls
std::size_t current_call;
barrier removed;

// The lines of the marked copy that match, under one of its folders.
std::set<barrier> lines_with(const std::string& folder, const std::regex& pattern) {
  std::set<barrier> found;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(UPSWEEP_MARKED "/upsweep/" + folder)) {
    std::ifstream file(entry.path());
    int number = 0;
    for (std::string line; std::getline(file, line);)
      if (++number; std::regex_search(line, pattern)) found.emplace(entry.path().string(), number);
  }
  return found;
}

[[noreturn]] void run_without(const barrier& place, const std::set<std::size_t>& numbers) {
  removed = place;
  const auto calls = calls_of_every_kernel();
  for (const std::size_t number : numbers) calls[number]();
  std::_Exit(0);
}

TEST(barrier_removal, no_barrier_escapes_the_marking) {
  const std::regex unmarked(R"(^(?!.*keeps_barrier).*(\.sync|sync_block|wait_for_copies|fence)\(\);)");
  for (const char* folder : {"warp", "block", "device"})
    EXPECT_EQ(lines_with(folder, unmarked), std::set<barrier>{});
}

TEST(barrier_removal, a_kernel_is_reported_without_any_one_of_its_barriers) {
  const auto calls = calls_of_every_kernel();
  for (current_call = 0; current_call < calls.size(); ++current_call) calls[current_call]();
  const auto all = passed_by;
  for (const barrier& place : lines_with("device", std::regex("keeps_barrier")))
    EXPECT_EQ(all.count(place), 1) << "no call passes " << place.first << ':' << place.second;
  // The checker lets a shuffle pass on what a lane's fence has ordered. CUDA does not promise that, so the
  // look-back has a barrier after its fence all the same.
  const barrier fence = *lines_with("device/look_back", std::regex(R"(^ +\(keeps_barrier.*fence)")).begin();
  // Like CUDA's guide, it asks for no fence after an atomic update that follows one. PTX's memory model does.
  const barrier update = *lines_with("device/top_k", std::regex(R"(= update\(\))")).begin();
  for (const auto& [place, numbers] : all) {
    if (place == barrier{fence.first, fence.second + 1} || place == barrier{update.first, update.second + 1})
      continue;
    EXPECT_EXIT(run_without(place, numbers), testing::ExitedWithCode(3), "error: .*\\[[a-z-]+\\]")
        << place.first << ':' << place.second;
  }
  RecordProperty("barriers", static_cast<int>(all.size()));
}

}  // namespace

bool keeps_barrier(const char* file, int line) {
  const barrier place{file, line};
  passed_by[place].insert(current_call);
  return place != removed;
}
