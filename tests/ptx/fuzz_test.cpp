// Damages real PTX in seeded ways. Loading and running it may end in any error, but never in a signal.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <random>
#include <upsweep_sim/settings.hpp>

#include "cudart/fat_binary.hpp"
#include "host/host_state.hpp"
#include "ptx/program.hpp"
#include "tool/process.hpp"

namespace {

namespace ptx = upsweep::sim::ptx;
using namespace upsweep::sim::detail;

constexpr int refused = 10;

std::string container_in(const std::string& program) {
  const std::string file = upsweep::tool::read_file(UPSWEEP_PROGRAMS + program);
  return file.substr(file.rfind(std::string("\x50\xed\x55\xba\x01\x00\x10\x00", 8)));
}

// All but one kernel goes, so that the damage lands in what is loaded.
std::string with_one_kernel(const std::string& text, std::mt19937& random) {
  const ptx::module_syntax all = ptx::parse_module(text);
  std::map<const char*, const ptx::function*> kernels;
  for (const auto& [name, each] : all.functions) {
    if (each.is_kernel && !each.text.empty()) kernels[each.text.data()] = &each;
  }
  kernels.erase(std::next(kernels.begin(), static_cast<std::ptrdiff_t>(random() % kernels.size())));
  std::string kept;
  std::size_t from = 0;
  for (const auto& [start, each] : kernels) {
    kept.append(text, from, text.rfind('\n', each->name.data() - text.data()) - from);
    from = start + each->text.size() - text.data();
  }
  return kept.append(text, from, text.find(".section", from) - from);
}

void damage(std::string& text, std::mt19937& random) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%";
  const auto word = [&] {
    const std::size_t first =
        std::min(text.find_first_of(letters, random() % (text.size() + 1)), text.size());
    const std::size_t start = text.find_last_not_of(letters, first) + 1;
    return std::pair{std::min(start, first),
                     std::min(text.find_first_not_of(letters, first), text.size()) - std::min(start, first)};
  };
  const char* oddities[] = {"0",  "-1", "4294967296", "99999999999", "b128", "pred", "f16x2",
                            "u4", "{}", "[]",         "_",           "{",    "}",    "(",
                            "\"", "/*", "v4",         "shared",      "local"};
  const auto [at, length] = word();
  const auto [other, other_length] = word();
  switch (random() % 8) {
    case 0:
      return text.resize(at);
    case 1:
      return void(text.erase(at, random() % 60));
    case 2:
      return void(text.replace(at, 1, 1, static_cast<char>(random())));
    case 3:
    case 4:
      return void(text.replace(at, length, oddities[random() % std::size(oddities)]));
    default:
      text.replace(at, length, text.substr(other, other_length));
  }
}

// Every argument points to the same zeros.
void launch(const ptx::kernel_code& code) {
  const allocation* zeros = allocate(1 << 16, cudaMemoryTypeDevice, 0);
  fill_memory(zeros->start, 0, zeros->bytes);
  kernel_launch all;
  all.kernel = &code;
  all.grid = 4;
  all.block = 64;
  if (code.needs.cluster.x != 0) all.cluster = code.needs.cluster;
  all.arguments.resize(code.parameter_bytes);
  for (std::size_t at = 0; at + 8 <= all.arguments.size(); at += 8)
    std::memcpy(&all.arguments[at], static_cast<const void*>(&zeros->start), 8);
  enqueue_launch(all, nullptr, code.needs);
}

[[noreturn]] void load_and_run(const std::string& text, bool is_checked) {
  const auto deadline =
      std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch())
          .count() +
      100;
  setenv("UPSWEEP_SIM_DEADLINE", std::to_string(deadline).c_str(), 1);
  upsweep::sim::current_settings().unchecked = !is_checked;
  try {
    ptx::program all;
    all.add(text);
    for (const auto& [name, each] : all.modules()[0].syntax.functions) {
      if (const ptx::kernel_code* code = all.kernel_named(name)) launch(*code);
    }
  } catch (const ptx::malformed&) {
    std::_Exit(refused);
  }
  std::_Exit(0);
}

// The exit status, or minus the signal.
int ending_of(const std::string& text, bool is_checked) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    for (std::FILE* stream : {stdout, stderr}) std::ignore = std::freopen("/dev/null", "w", stream);
    load_and_run(text, is_checked);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

TEST(damaged_ptx, is_refused_or_runs_but_never_crashes) {
  const char* wanted = std::getenv("FUZZ_SEEDS");
  const unsigned long seeds = wanted ? std::stoul(wanted) : 300;
  for (const char* program : {"features", "faults", "instructions"}) {
    const std::string whole = upsweep::sim::cudart::ptx_in(container_in(program).data()).text;
    std::map<int, unsigned long> endings;
    std::string one;
    for (unsigned seed = 0; seed < seeds; ++seed) {
      std::mt19937 random(seed);
      if (seed % 4 == 0) one = with_one_kernel(whole, random);
      std::string text = one;
      for (unsigned count = 0; count <= seed % 2; ++count) damage(text, random);
      const int ending = ending_of(text, seed % 3 != 0);
      ++endings[ending];
      EXPECT_GE(ending, 0) << program << ", seed " << seed;
    }
    EXPECT_GT(endings[refused], seeds / 10) << program;
    EXPECT_LT(endings[refused], seeds * 9 / 10) << program;
  }
}

TEST(damaged_ptx, gets_an_error_that_names_its_line) {
  const auto complaint_of = [](const std::string& body) -> std::string {
    try {
      ptx::program all;
      all.add(".version 8.0\n.target sm_90\n.entry k()\n{\n.reg .b32 %r<2>;\n" + body);
      all.kernel_named("k");
      return "none";
    } catch (const ptx::malformed& error) {
      return error.what();
    }
  };
  EXPECT_EQ(complaint_of("add.s32 %r0, %r1, 1;\n}"), "none");
  EXPECT_EQ(complaint_of("add.s32 %r0, %r1"), "line 6 of its PTX: expected '}', but the text ends");
  EXPECT_EQ(complaint_of("add.s32 %r0, %r1;\n}"), "line 6 of its PTX: add: too few operands");
  EXPECT_EQ(complaint_of("\nbra nowhere;\n}"), "line 7 of its PTX: bra: 'nowhere' is no label");
  EXPECT_EQ(complaint_of("mov.b32 %r0, " + std::string(100000, '(') + ";}"),
            "line 6 of its PTX: expected less nesting, not '('");
}

TEST(damaged_container, gets_an_error) {
  for (const int byte : {0, 23, 31, 35}) {
    std::string container = container_in("faults");
    container[byte] ^= 0x40;
    EXPECT_THROW(upsweep::sim::cudart::ptx_in(container.data()), std::runtime_error) << byte;
  }
}

}  // namespace
