// How upsweep-check picks the PTX route, builds for it, and takes programs that are built already.
#include "../sim/command.hpp"

#include <nlohmann/json.hpp>

namespace {

using nlohmann::json;
using upsweep::tool::command;
using upsweep::tool::write_file;
using ptx_route = in_empty_folder;

const std::string empty_launch =
    "__global__ void k(int* x) { *x = 1; }\nint main() { int* x; cudaMalloc(&x, 4); k<<<1, 1>>>(x); }\n";

void build_with(const command& flags, const std::string& source = empty_launch) {
  write_file("own.cu", source);
  ASSERT_TRUE(upsweep::tool::run(command{UPSWEEP_NVCC, "own.cu", "-o", "own"} + flags).ok());
}

TEST_F(ptx_route, is_taken_for_inline_ptx_before_anything_has_run) {
  const auto result = check_source(R"(#include <cstdio>
__global__ void show() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  if (lane > 99) asm volatile("wgmma.fence.sync.aligned;");
  if (threadIdx.x == 37) printf("%u\n", lane);
}
int main() { puts("first"); show<<<1, 64>>>(); })");
  EXPECT_EQ(result.output, "first\n5\n");
  EXPECT_EQ(result.errors, "upsweep-check: no finding in 1 launch, under 4 schedules, via ptx\n");
}

TEST_F(ptx_route, is_taken_where_the_source_route_meets_what_it_cannot_run) {
  const auto result = check_source(
      "__global__ void k() {}\nint main() { return cudaLaunchKernel((void*)k, 1, 1, nullptr); }\n");
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_TRUE(holds(result.errors, "starting again via ptx"));
}

TEST_F(ptx_route, is_taken_or_named_for_a_header_of_the_toolkits) {
  const std::string source = "#include <cuda_pipeline.h>\n" + empty_launch;
  const command toolkit{"-I", std::filesystem::canonical(UPSWEEP_NVCC).parent_path() / "../include"};
  EXPECT_TRUE(
      holds(check_source(source, toolkit).errors, "no finding in 1 launch, under 4 schedules, via ptx"));
  const auto refused = check_source(source, toolkit + command{"--via", "source"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(holds(refused.errors, "cuda_pipeline.h, which only the PTX route can build\n"));
  EXPECT_EQ(std::count(refused.errors.begin(), refused.errors.end(), '\n'), 1);
}

TEST_F(ptx_route, gives_a_shell_none_of_the_users_text_and_links_two_files) {
  const std::string folder = "my café $(touch was-run), it's";
  const std::string path = folder + "/a \"`touch was-run`\" kernel.cu";
  std::filesystem::create_directory(folder);
  write_file(folder + "/own.h", "__device__ int partner();\n");
  write_file("other.cu", "__device__ int partner() { return threadIdx.x ^ 1; }\n");
  write_file(path,
             "\xef\xbb\xbf#include \"own.h\"\r\n#include <cstdio>\r\n__global__ void swap(int* items) {\r\n  "
             "items[threadIdx.x] = items[partner()] + 1;\r\n}\r\n"
             "int main() { puts(TEXT); int* items; cudaMalloc(&items, 256); cudaMemset(items, 0, 256); "
             "swap<<<1, 64>>>(items); }\r\n");
  const auto result =
      check({path, "other.cu", "--via", "ptx", "--json", "-I", folder, "-DTEXT=\"$(touch was-run), b\""});
  ASSERT_EQ(result.status, 3) << result.errors;
  const json report = json::parse(result.output);
  EXPECT_EQ(report["via"], "ptx");
  EXPECT_EQ(report["output"], "$(touch was-run), b\n");
  EXPECT_EQ(report["findings"][0]["file"], path);
  EXPECT_EQ(report["findings"][0]["source"], "  items[threadIdx.x] = items[partner()] + 1;");
  EXPECT_FALSE(std::filesystem::exists("was-run"));
}

TEST_F(ptx_route, names_the_flags_that_a_binary_lacks) {
  for (const command& flags : {command{"-lineinfo"},
                               {"-cudart", "shared"},
                               {"-cudart", "shared", "-lineinfo", "-arch=compute_90", "-code=sm_90"}}) {
    build_with(flags);
    const auto result = check({"--", "./own"});
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(holds(result.errors, "-cudart shared -lineinfo"));
  }
  EXPECT_TRUE(holds(check({"--", "missing"}).errors, "missing is no program"));
  EXPECT_TRUE(holds(check({"--lanes", "64", "--", "./own"}).errors, "32 lanes"));
}

TEST_F(ptx_route, refuses_a_librarys_call_by_name_in_a_build_for_debugging_with_streams_of_each_thread) {
  build_with({"-cudart", "shared", "-G", "-g", "--default-stream", "per-thread", "-lcublas",
              "-Xfatbin=-compress-mode=speed"},
             R"(#include <cublas_v2.h>
__global__ void k(float* x) { *x = sqrtf(4); }
int main() {
  cublasHandle_t handle;
  float* x;
  cudaMallocManaged(&x, 4);
  k<<<1, 1>>>(x);
  if (cudaStreamSynchronize(cudaStreamPerThread) != cudaSuccess || *x != 2 || cublasCreate(&handle) != 0) return 1;
  cublasSscal(handle, 1, x, x, 1);
})");
  const auto result = check({"--", "own"});
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.errors, "own.cu:9: error: the simulator cannot run cublasSscal_v2\n");
}

TEST_F(ptx_route, gives_a_repeated_launch_the_result_that_running_it_would) {
  const auto result = check_source(R"(#include <cstdio>
__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void add(const int* in, int* total) { atomicAdd(total, in[threadIdx.x]); }
int main() {
  int *in, *out, *total, sum;
  cudaMallocManaged(&in, 4 * 64);
  cudaMalloc(&out, 4 * 64);
  cudaMalloc(&total, 4);
  for (int round = 0; round < 24; ++round) {
    for (int i = 0; i < 64; ++i) in[i] = round / 8 + 1;
    if (round % 5 == 4) cudaMemset(out, 0, 4 * 64);
    if (round % 6 != 5) cudaMemset(total, 0, 4);
    twice<<<1, 64>>>(in, out);
    add<<<1, 64>>>(out, total);
    cudaMemcpy(&sum, total, 4, cudaMemcpyDeviceToHost);
    printf("%d ", sum / 128);
  }
})",
                                   {"--via", "ptx", "--launches", "1"});
  EXPECT_EQ(result.output, "1 1 1 1 1 2 1 1 2 2 2 4 2 2 2 2 3 6 3 3 3 3 3 6 ") << result.errors;
}

TEST_F(ptx_route, finds_a_race_in_memory_that_was_only_read_for_long) {
  const auto result = check_source(R"(__global__ void late(int* items, int* out) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  out[i] = items[i];
  if (i == (1 << 20) - 1) items[5] = 1;
  if (i == (1 << 20) - 2) out[i] = out[9] + 1;
}
int main() {
  int *items, *out;
  cudaMalloc(&items, 4 << 20);
  cudaMalloc(&out, 4 << 20);
  cudaMemset(items, 0, 4 << 20);
  late<<<4096, 256>>>(items, out);
})",
                                   {"--via", "ptx"});
  EXPECT_TRUE(holds(
      result.errors,
      "program.cu:3: error: thread 5 of block 0 reads global memory that thread 255 of block 4095 writes"));
  EXPECT_TRUE(holds(
      result.errors,
      "program.cu:5: error: thread 254 of block 4095 reads global memory that thread 9 of block 0 writes"));
}

}  // namespace
