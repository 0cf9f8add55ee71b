// A fault in a simulated program, before its sites are turned into files and lines.
#pragma once

#include <string>
#include <vector>

#include "runtime/kinds.hpp"
#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

struct note {
  site where;
  std::string text;
  std::vector<const void*> host_calls{};  // for a note on a launch or a copy
};

// One row of the picture of a warp.
struct lane_row {
  std::string label;
  lane_set lanes;
};

struct finding {
  fault kind{};
  site where = no_site;
  std::string message;
  std::uint64_t block_number = 0;
  int warp_index = 0;
  lane_set lanes = 0;  // empty for a fault on the host
  std::vector<lane_row> picture;
  std::vector<note> notes;
  std::string help;
  std::int64_t times = 1;
  bool is_of_streams = false;  // so the place of a launch says more than that of an access
};

inline finding finding_by(const thread& culprit, fault kind, site where, std::string message) {
  finding made;
  made.kind = kind;
  made.where = where;
  made.message = std::move(message);
  made.block_number = culprit.in_block->number;
  made.warp_index = culprit.in_warp->index;
  made.lanes = lane_bit(culprit.lane);
  return made;
}

// Such as "lanes 0-3, 8".
std::string name_lanes(lane_set lanes);

}  // namespace upsweep::sim::detail
