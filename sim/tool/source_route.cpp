#include "layout.hpp"
#include "tool/build.hpp"
#include "tool/routes.hpp"

namespace upsweep::tool {

runnable build_from_source(const options& chosen, const scratch_folder& scratch) {
  const layout parts = find_layout();
  // The simulator's headers come before a toolkit's that the user names.
  command flags{
      compiler, "-O2", "-DUPSWEEP_SIMULATOR", "-std=" + chosen.standard, "-I", parts.simulator_headers};
  for (const std::string& folder : chosen.includes) flags.push_back("-I" + (folder.empty() ? "." : folder));
  for (const std::string& macro : chosen.defines) flags.push_back("-D" + (macro.empty() ? " " : macro));
  flags += {"-I", parts.library_headers};
  if (chosen.lanes == 64) flags += {"-DUPSWEEP_SIM_WIDE_MASKS"};
  const std::string program = scratch / "program";
  const std::string messages = scratch / "messages";
  // The linker keeps the first copy of a template, and the simulator must not run on instrumented ones.
  command link{
      compiler, "-o", program, "-pthread", "-Wl,--whole-archive", parts.runtime, "-Wl,--no-whole-archive"};
  runnable made{"source"};
  made.trouble = "the program does not compile";
  for (const std::string& source : chosen.files) {
    link.push_back(scratch / (std::to_string(link.size()) + ".o"));
    const compiled result = compile_for_simulator({flags, source, link.back(), !chosen.unchecked, messages});
    made.messages += read_file(messages);
    made.wants_ptx |= result.needs_ptx;
    if (result.succeeded) continue;
    made.wants_ptx |= made.messages.find("No such file") != std::string::npos;
    if (result.foreign_header.empty()) return made;
    return {"source",
            {},
            {},
            {},
            source + " includes " + result.foreign_header + ", which only the PTX route can build",
            true};
  }
  const bool is_linked = run(link += system_libraries, {{}, {}, messages}).ok();
  made.messages += read_file(messages);
  if (is_linked) made.line = command{program} + chosen.arguments;
  return made;
}

}  // namespace upsweep::tool
