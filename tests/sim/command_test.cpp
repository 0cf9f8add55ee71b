// upsweep-check's programs, options, exit codes and output.
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "stream_cases.hpp"

namespace {

using upsweep::tool::write_file;
using upsweep_check = in_empty_folder;

const std::string programs = UPSWEEP_ROOT "/tests/sim/programs/";

const std::string racy = R"(__global__ void swap_pairs(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  out[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x ^ 1];
}
int main() {
  int* out;
  cudaMalloc(&out, 512 * sizeof(int));
  printf("before\n");
  swap_pairs<<<8, 64>>>(out);
}
)";

TEST_F(upsweep_check, runs_ordinary_cuda_from_two_files_and_shows_its_output_once) {
  const auto result =
      check({programs + "launches.cu", programs + "second_file.cu", "--", "a b", "$(c); --json"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_EQ(result.output, "hello from <<<thread 0>>>\n[a b][$(c); --json]");
  EXPECT_TRUE(holds(result.errors, "warning: kernel weigh did not run"));
  EXPECT_TRUE(holds(result.errors, "under 4 schedules"));
}

TEST_F(upsweep_check, has_cudas_intrinsics_and_cooperative_groups) {
  const auto result = check({programs + "intrinsics.cu"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_TRUE(holds(result.errors, "no finding in 5 launches"));
}

TEST_F(upsweep_check, runs_hip_at_32_and_64_lanes_checked_or_not) {
  const auto narrow = check({programs + "wavefronts.hip", "--unchecked"});
  EXPECT_EQ(narrow.status, 0) << narrow.errors;
  EXPECT_EQ(narrow.output, "32 lanes, total 768\n");
  std::filesystem::copy_file(programs + "wavefronts.hip", "wavefronts.cpp");
  const auto wide = check({"wavefronts.cpp", "--lanes", "64"});
  EXPECT_EQ(wide.status, 0) << wide.errors;
  EXPECT_EQ(wide.output, "64 lanes, total 768\n");
}

TEST_F(upsweep_check, reads_launches_as_nvcc_does) {
  const auto result = check_source(R"source(
struct box {}; template <class T> int operator<<(box, T) { return 0; }
template int operator<<<int>(box, int);
template <int N> constexpr int size = N;
__global__ void show(const char* text) { printf("%s%c", text, '"'); }
int main() {
  show << <1, 1 >> > (R"x(<<<)" __global__)x");
  if (1'0 > 1) show<<<1,
                      size<2>>>>(
      "b"); else return 1;
  printf("%d", __builtin_LINE());
}
)source");
  EXPECT_EQ(result.output, "<<<)\" __global__\"b\"b\"11") << result.errors;
}

TEST_F(upsweep_check, folds_repeats_and_gives_options_that_replay_a_finding) {
  const auto first = check_source(racy, {"--seed", "7", "--resident", "2"});
  EXPECT_EQ(first.status, 3);
  EXPECT_EQ(first.output, "before\n");
  EXPECT_EQ(first.errors.find("program.cu:4: error: "), 0U) << first.errors;
  EXPECT_EQ(first.errors.rfind("error: "), first.errors.find("error: "));
  EXPECT_TRUE(holds(first.errors, "the first of 512 alike"));
  EXPECT_TRUE(holds(first.errors, "program.cu:3: note: "));
  std::istringstream replay(first.errors.substr(first.errors.rfind("replay: ") + 8));
  const auto again = check_source(racy, {std::istream_iterator<std::string>(replay), {}});
  EXPECT_EQ(again.errors, first.errors);
}

TEST_F(upsweep_check, gives_json_for_a_file_with_crlf_a_byte_order_mark_and_an_awkward_path) {
  const std::string path = "my café/it's \"$a\" kernel.cu";
  std::filesystem::create_directory("my café");
  std::string text = "\xef\xbb\xbf";
  for (const char c : racy) text += c == '\n' ? std::string("\r\n") : std::string(1, c);
  write_file(path, text);
  const auto result = check({path, "--json"});
  EXPECT_EQ(result.status, 3) << result.errors;
  const auto report = nlohmann::json::parse(result.output);
  EXPECT_EQ(report["status"], 3);
  EXPECT_EQ(report["output"], "before\n");
  ASSERT_EQ(report["findings"].size(), 1U);
  const auto& found = report["findings"][0];
  EXPECT_EQ(found["kind"], "shared-race");
  EXPECT_EQ(found["file"], path);
  EXPECT_EQ(found["line"], 4);
  EXPECT_EQ(found["source"], "  out[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x ^ 1];");
  EXPECT_EQ(found["kernel"], "swap_pairs");
  EXPECT_EQ(found["notes"][0]["line"], 3);
}

TEST_F(upsweep_check, names_the_users_line_for_a_fault_inside_the_library) {
  std::filesystem::create_directory("my headers");
  write_file("my headers/size.h", "constexpr int size = SIZE;\n");
  const auto result = check_source(R"(#include <upsweep/scan.hpp>
#include "size.h"
int main() {
  upsweep::context gpu;
  upsweep::buffer<int> items(gpu, std::vector<int>(size, 1));
  upsweep::inclusive_scan(gpu, items.data(), items.data(), size + 1);
}
)",
                                   {"-I", "my headers", "-DSIZE=100"});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.errors.find("program.cu:6: error: "), 0U) << result.errors;
  EXPECT_TRUE(holds(result.errors, "[out-of-bounds]"));
}

TEST_F(upsweep_check, names_a_template_kernel_and_not_the_function_that_launches_it) {
  const auto result = check_source(R"(template <class T>
static __global__ void collide(T* out) { *out = threadIdx.x; }
void start(int* out) { collide<<<1, 2>>>(out); }
int main() {
  int* out;
  cudaMalloc(&out, 4);
  start(out);
})");
  EXPECT_TRUE(holds(result.errors, "in kernel collide<int>, block 0"));
}

TEST_F(upsweep_check, gives_a_launch_the_error_that_a_gpu_gave) {
  const auto result = check({programs + "refusals.cu", "--via", "source"});
  EXPECT_EQ(result.output, upsweep::tool::read_file(programs + "refusals.txt"));
  EXPECT_TRUE(holds(result.errors,
                    "warning: kernel bounded<128> did not run: its __launch_bounds__ allow 128 threads"));
}

TEST(checked_build, names_both_sides_of_a_race_between_streams_or_with_the_host) {
  const upsweep::tool::scratch_folder scratch;
  expect_stream_races([&](const upsweep::tool::command& arguments) {
    using namespace upsweep::tool;
    const ending end =
        run(command{UPSWEEP_STREAMS} + arguments, {{}, scratch / "output", scratch / "errors"});
    return command_result{end.signal != 0 ? -end.signal : end.code, {}, read_file(scratch / "errors")};
  });
}

TEST_F(upsweep_check, finds_a_copy_that_is_too_long) {
  const auto result = check_source(
      "int main() {\n  int host[9], *items;\n  cudaMalloc(&items, 32);\n"
      "  cudaMemcpy(host, items, 36, cudaMemcpyDeviceToHost);\n}\n");
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(holds(result.errors, "program.cu:4: error: this call reads 36 bytes"));
}

TEST_F(upsweep_check, keeps_track_of_unwritten_memory_from_launch_to_launch) {
  const auto result = check_source(R"(__global__ void fill(int* items) { items[threadIdx.x] = 1; }
__global__ void show(int* items) { printf("%d\n", items[threadIdx.x]); }
int main() {
  int* items;
  cudaMalloc(&items, 64);
  fill<<<1, 2>>>(items);
  show<<<1, 2>>>(items);
  show<<<1, 3>>>(items);
}
)");
  EXPECT_EQ(result.output.substr(0, 4), "1\n1\n");
  EXPECT_TRUE(holds(result.errors, "program.cu:2: error: thread 2 reads byte 8 of an allocation"));
}

TEST_F(upsweep_check, gives_each_seed_an_order_of_its_own_and_the_same_one_every_time) {
  const std::string source = R"(#include <fstream>
__global__ void arrive(int* order) { order[1 + atomicAdd(order, 1)] = threadIdx.x; }
int main() {
  int* order;
  cudaMallocManaged(&order, 33 * sizeof(int));
  order[0] = 0;
  arrive<<<1, 32>>>(order);
  cudaDeviceSynchronize();
  std::ofstream log("orders", std::ios::app);
  for (int i = 1; i <= 32; ++i) log << order[i] << (i < 32 ? ',' : '\n');
}
)";
  ASSERT_EQ(check_source(source, {"--schedules", "5"}).status, 0);
  ASSERT_EQ(check_source(source, {"--seed", "3", "--schedules", "1"}).status, 0);
  std::istringstream log(upsweep::tool::read_file("orders"));
  const std::vector<std::string> orders{std::istream_iterator<std::string>(log), {}};
  ASSERT_EQ(orders.size(), 6U);
  EXPECT_EQ(std::set(orders.begin(), orders.end()).size(), 5U);
  EXPECT_EQ(orders[5], orders[2]);
}

TEST_F(upsweep_check, lets_an_unchecked_thread_wait_unless_the_device_is_unfair) {
  const std::string source = R"(__device__ volatile int turn;
__global__ void in_turn() {
  while (turn != blockIdx.x) {}
  turn = turn + 1;
}
int main() { in_turn<<<8, 1>>>(); }
)";
  EXPECT_EQ(check_source(source, {"--unchecked"}).status, 0);
  const auto unfair = check_source(source, {"--unfair"});
  EXPECT_EQ(unfair.status, 3);
  EXPECT_TRUE(holds(unfair.errors, "program.cu:3: error: thread 0 spins"));
}

TEST_F(upsweep_check, looks_for_no_race_when_unchecked) {
  EXPECT_EQ(check_source(racy, {"--unchecked"}).status, 0);
}

TEST_F(upsweep_check, counts_work_and_depth) {
  const auto result = check_source(R"(__global__ void scan(int x) {
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    __shfl_up_sync(0xffffffff, x, distance);
    if (threadIdx.x >= distance) upsweep::sim::count_operation();
  }
  __syncthreads();
}
int main() { scan<<<1, 32>>>(1); }
)",
                                   {"--cost"});
  EXPECT_EQ(result.output,
            "     blocks    threads operations   shuffles      votes   barriers      depth  kernel\n"
            "          1         32        129          5          0          1          5  scan\n"
            "     busy threads in 5 steps: 31 30 28 24 16\n");
}

TEST_F(upsweep_check, gives_every_schedule_the_programs_input) {
  const auto result =
      check_source("int main() { int n = 0; return scanf(\"%d\", &n) == 1 && n == 12 ? 0 : 1; }", {}, "12\n");
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_F(upsweep_check, exits_with_1_when_the_program_fails) {
  const auto returned = check_source("int main() { return 3; }");
  EXPECT_EQ(returned.status, 1);
  EXPECT_TRUE(holds(returned.errors, "exited with status 3"));
  const auto asserted =
      check_source("__global__ void k() {\n  assert(threadIdx.x != 5);\n}\nint main() { k<<<1, 8>>>(); }");
  EXPECT_EQ(asserted.status, 1);
  EXPECT_TRUE(
      holds(asserted.errors,
            "program.cu:2: assertion `threadIdx.x != 5` failed, in block (0, 0, 0), thread (5, 0, 0)"));
}

TEST_F(upsweep_check, exits_with_2_for_a_wrong_call_or_a_compile_error) {
  write_file("empty.cu", "");
  expect_refusals({{{}, "FILE"},
                   {{"missing.cu"}, "missing.cu"},
                   {{"empty.cu", "--lanes", "48"}, "--lanes"},
                   {{"empty.cu", "--schedules", "0"}, "--schedules"},
                   {{"empty.cu", "--seed", "-1"}, "--seed"},
                   {{"empty.cu", "--resident", "x"}, "--resident"},
                   {{"empty.cu", "--fast"}, "--fast"},
                   {{"empty.cu", "--via", "sass"}, "--via"},
                   {{"empty.cu", "--via", "source"}, "main"}});
  const auto broken =
      check_source("__global__ void k(int) {}\nint main() {\n  k<<<1, 1>>>();\n}\n", {"--json"});
  EXPECT_EQ(nlohmann::json::parse(broken.output)["status"], 2);
  EXPECT_TRUE(holds(broken.errors, "program.cu:3:"));
}

TEST_F(upsweep_check, names_what_it_cannot_run_and_its_line) {
  const std::string source = R"(#include <cooperative_groups.h>
__device__ unsigned lane() {
  unsigned id;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}
__global__ void child() {}
__global__ void parent(char which) {
  if (which == 'a') printf("%u", lane());
  if (which == 'b') child<<<1, 1>>>();
  if (which == 'c') printf("%p", malloc(4));
  if (which == 'd') cooperative_groups::this_grid().sync();
  asm volatile("" ::: "memory");
}
int main(int, char** argv) { parent<<<1, 1>>>(argv[1][0]); }
)";
  const std::pair<const char*, const char*> cases[] = {
      {"a", "program.cu:4: error: the simulator cannot run inline PTX"},
      {"b", "program.cu:10: error: the simulator cannot run a launch from a kernel"},
      {"c", "program.cu:11: error: the simulator cannot run malloc in a kernel"},
      {"d", "program.cu:12: error: the simulator cannot run a barrier of the whole grid"}};
  for (const auto& [which, message] : cases) {
    const auto result = check_source(source, {"--via", "source", "--", which});
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(holds(result.errors, message));
  }
  EXPECT_EQ(check_source(source, {"--via", "source", "--", "none"}).status, 0);
}

}  // namespace
