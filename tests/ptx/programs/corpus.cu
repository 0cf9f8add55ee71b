// The checker's corpus, for nvcc. `corpus` lists each kernel of 32 lanes, its kind of fault, and the options
// that it needs. `corpus NAME` launches one, and `corpus NAME mended` its twin.
#include <string>

// NOLINTBEGIN(bugprone-suspicious-include): nvcc starts slowly, so one file builds much faster than six.
#include "../../sim/corpus/blocks.cu"
#include "../../sim/corpus/grids.cu"
#include "../../sim/corpus/legal_grids.cu"
#include "../../sim/corpus/legal_warps.cu"
#include "../../sim/corpus/masks.cu"
#include "../../sim/corpus/memory.cu"
// NOLINTEND(bugprone-suspicious-include)
#include "../../sim/corpus/run.hpp"

int main(int count, char** arguments) {
  for (const specimen& subject : corpus()) {
    const device_setup& setup = subject.setup;
    if (count == 1 && setup.lanes == 32) {
      std::printf("%s %s%s%s%s\n", subject.name, subject.kind ? subject.kind : "legal",
                  setup.resident > 0 ? (" --resident " + std::to_string(setup.resident)).c_str() : "",
                  setup.unfair ? " --unfair" : "", setup.out_of_order ? " --out-of-order" : "");
    }
    if (count == 1 || std::string(arguments[1]) != subject.name) continue;
    const std::vector<int> out = output_of(subject, count > 2);
    return count > 2 && !is_right(subject, out);
  }
  return count > 1;
}
