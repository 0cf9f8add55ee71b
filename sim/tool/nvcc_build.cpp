// Builds with nvcc. It hands its options to a shell, so it gets none of the user's text: only links to the
// user's folders, and files that include the sources and define the macros.
#include <algorithm>

#include "layout.hpp"
#include "tool/build.hpp"
#include "tool/routes.hpp"

namespace upsweep::tool {
namespace {

namespace fs = std::filesystem;

fs::path find_nvcc() {
  const fs::path on_path = find_program("nvcc");
  return on_path.empty() ? find_program(nvcc) : on_path;
}

class safe_names {
 public:
  explicit safe_names(const scratch_folder& scratch) : scratch_(scratch) {}

  std::string link_to(const fs::path& real) {
    std::string link = scratch_ / ("link" + std::to_string(count_++));
    fs::create_symlink(fs::absolute(real.empty() ? "." : real), link);
    return link;
  }

  std::string file_with(const std::string& text, const std::string& extension) {
    std::string file = scratch_ / ("file" + std::to_string(count_++) + extension);
    write_file(file, text);
    return file;
  }

 private:
  const scratch_folder& scratch_;
  int count_ = 0;
};

std::string definitions_of(const command& macros) {
  std::string text;
  for (const std::string& macro : macros) {
    const std::size_t sign = macro.find('=');
    text += "#define " + macro.substr(0, sign) + ' ' +
            (sign == std::string::npos ? "1" : macro.substr(sign + 1, macro.find('\n') - sign - 1)) + '\n';
  }
  return text;
}

// Those of the toolkit's that the objects call. The program will get stand-ins, but the linker wants to see
// them.
command libraries_for(const command& objects) {
  const std::string wanted = output_of(command{"nm", "--undefined-only"} + objects);
  command flags;
  for (const std::string name :
       {"cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse", "cudnn", "nccl", "nvrtc"}) {
    if (wanted.find(" U " + name) != std::string::npos) flags.push_back("-l" + name);
  }
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if (wanted.find(std::string(" U cu") + letter) != std::string::npos) return flags += {"-lcuda"};
  }
  return flags;
}

}  // namespace

std::string obstacle_to_ptx(const options& chosen) {
  if (chosen.lanes != 32) return "the PTX route has warps of 32 lanes only";
  if (std::any_of(chosen.files.begin(), chosen.files.end(),
                  [](const std::string& file) { return extension_of(file) == ".hip"; }))
    return "the PTX route does not take HIP";
  if (!exists(find_layout().ptx_runtime))
    return "this upsweep-check was built where there was no CUDA toolkit, so it has no PTX route";
  if (!__builtin_cpu_supports("x86-64-v3")) return "the PTX route needs a processor with AVX2";
  return !chosen.files.empty() && find_nvcc().empty() ? "the PTX route needs nvcc on the PATH" : "";
}

runnable build_with_nvcc(const options& chosen, const scratch_folder& scratch) {
  safe_names names(scratch);
  // On the host, findings name the lines of calls, which must therefore keep their return addresses.
  const command common{find_nvcc(),
                       "-gencode=arch=compute_90a,code=compute_90a",
                       "-cudart=shared",
                       "-lineinfo",
                       "-O1",
                       "-Xcompiler=-g1,-fno-optimize-sibling-calls,-fno-inline-functions-called-once"};
  command flags = common + command{"-std=" + chosen.standard,
                                   "--extended-lambda",
                                   "--expt-relaxed-constexpr",
                                   "-w",
                                   "-include",
                                   names.file_with(definitions_of(chosen.defines), ".h")};
  // A kernel may call a function in another file, as on the source route.
  const command linking = std::count_if(chosen.files.begin(), chosen.files.end(), holds_kernels) > 1
                              ? command{"-rdc=true", "-gencode=arch=compute_90a,code=sm_90a"}
                              : command{};
  for (const std::string& folder : chosen.includes) flags += {"-I", names.link_to(folder)};
  flags += {"-I", names.link_to(find_layout().library_headers)};

  const std::string messages = scratch / "messages";
  runnable failed{"ptx"};
  failed.trouble = "the program does not compile";
  const auto succeeds = [&](const command& line) {
    const bool ok = run(line + linking, {{}, {}, messages}).ok();
    failed.messages += read_file(messages);
    return ok;
  };
  command objects;
  for (const fs::path source : chosen.files) {
    const std::string folder = names.link_to(source.parent_path());
    const bool is_plain = source.filename().string().find_first_of("\"\\\n") == std::string::npos;
    // nvcc copies a file's name into its PTX with no escapes.
    const std::string name = is_plain ? folder + '/' + source.filename().string() : names.link_to(source);
    const std::string wrapper = names.file_with("#include \"" + name + "\"\n", ".cu");
    objects.push_back(wrapper + ".o");
    command own = holds_kernels(source) ? command{} : command{"-x", "c++"};
    if (!is_plain) own += {"-Xcompiler=-iquote," + folder};
    const bool ok = succeeds(
        flags + own +
        command{"-Xcompiler=-fmacro-prefix-map=" + folder + "/=", "-c", wrapper, "-o", objects.back()});
    for (std::size_t at = 0; (at = failed.messages.find(folder + '/')) != std::string::npos;)
      failed.messages.replace(at, folder.size() + 1, (source.parent_path() / "").string());
    if (!ok) return failed;
  }
  const std::string program = scratch / "built";
  if (!succeeds(common + objects + libraries_for(objects) + command{"-o", program})) return failed;
  return adopt(command{program} + chosen.arguments, scratch);
}

}  // namespace upsweep::tool
