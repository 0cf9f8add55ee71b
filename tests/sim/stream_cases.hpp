// What programs/streams.cu must get on either route.
#pragma once

#include "command.hpp"

// `check_with` runs the program with some arguments.
template <class Check>
void expect_stream_races(const Check& check_with) {
  for (const std::string name :
       {"default_stream_beside_another", "event_recorded_too_early", "input_overwritten", "strides_that_meet",
        "atomics_beside_a_plain_read", "freed_on_another_stream", "branches_of_a_graph",
        "pinned_read_too_early", "pinned_source_reused", "managed_read_too_early"}) {
    const command_result faulty = check_with({name});
    EXPECT_TRUE(starts_with_finding(faulty, "global-race", "// " + name));
    EXPECT_TRUE(holds(faulty.errors, "// before " + name + '\n'));
    const command_result mended = check_with({name, "mended"});
    EXPECT_EQ(mended.status, 0) << mended.errors;
  }
}
