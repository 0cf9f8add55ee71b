// What contexts, buffers and graphs hold, on which device, and how they end.
#include <optional>
#include <thread>

#include "../support/flat_checks.hpp"
#include "../support/graphs.hpp"
#include "../support/sort_checks.hpp"

namespace {

std::int64_t bytes_in_use() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return static_cast<std::int64_t>(total - free);
}

// Holds up its stream on a GPU. The simulator runs all work at once.
__global__ void fill_late(int* out, int n, int value) {
  const long long start = clock64();
  while (on_gpu && clock64() - start < 50000000) {
  }
  for (int i = static_cast<int>(threadIdx.x); i < n; i += static_cast<int>(blockDim.x)) out[i] = value;
}

std::vector<int> multiples(int n, int step) {
  return tabulate(n, [=](auto i) { return static_cast<int>(i + 1) * step; });
}

TEST(graphs, two_hundred_that_are_destroyed_hold_a_few_ones_scratch_and_none_after_trim) {
  constexpr std::int64_t n = on_gpu ? 1 << 24 : 20000;
  const own_stream stream;
  executor gpu(stream.get());
  const auto keys = make_array(gpu, random_items<float>(n, 0));
  auto indices = make_output<std::int64_t>(gpu, n);
  const std::int64_t at_first = bytes_in_use();
  up::argsort(gpu, keys, indices, n);
  const std::int64_t each = bytes_in_use() - at_first;
  ASSERT_GT(each, n * 8);
  gpu.trim();
  EXPECT_LT(bytes_in_use() - at_first, each / 4);

  for (int round = 0; round < 200; ++round) {
    const graph sort(stream, [&] { up::argsort(gpu, keys, indices, n); });
    if (on_gpu) sort.replay();
    gpu.wait();
    ASSERT_LT(bytes_in_use() - at_first, 3 * each) << round;
  }
  gpu.trim();
  EXPECT_LT(bytes_in_use() - at_first, each / 4);
}

TEST(graphs, a_clone_replays_after_its_original_and_its_context_have_ended) {
  const own_stream stream;
  std::optional<tiny_executor> gpu(stream.get());
  auto data = make_array(*gpu, std::vector<int>(5000, 1));
  std::optional<graph> original(std::in_place, stream, [&] { up::inclusive_scan(*gpu, data, data, 5000); });
  const graph clone(*original);
  original.reset();
  gpu->trim();
  gpu.reset();
  clone.replay();
  EXPECT_EQ(read(data), multiples(5000, 1));
}

TEST(graphs, take_an_allocators_memory_only_if_it_serves_captures) {
  struct one_block : up::allocator {
    void* allocate(std::size_t /*bytes*/, up::stream /*queue*/) override { return ++calls, memory.data(); }
    void deallocate(void* /*memory*/, std::size_t /*bytes*/, up::stream /*queue*/) noexcept override {}
    bool serves_captures() const override { return is_willing; }

    up::buffer<char> memory{executor(), 1 << 16};
    bool is_willing = false;
    int calls = 0;
  } pool;
  const own_stream stream;
  tiny_executor gpu(stream.get(), {default_progress, &pool});
  const auto ones = make_array(gpu, std::vector<int>(5000, 1));
  for (const bool is_willing : {false, true}) {
    pool.is_willing = is_willing;
    auto out = make_output<int>(gpu, 5000);
    const graph scan(stream, [&] { up::inclusive_scan(gpu, ones, out, 5000); });
    scan.replay();
    scan.replay();
    EXPECT_EQ(read(out), multiples(5000, 1));
    EXPECT_EQ(pool.calls, is_willing ? 1 : 0);
  }
}

#if !defined(UPSWEEP_SIMULATOR)
TEST(graphs, may_use_memory_that_the_graph_itself_allocates) {
  const own_stream stream;
  executor gpu(stream.get());
  auto data = make_array(gpu, std::vector<int>(100, 1));
  const graph scans(stream, [&] {
    void* between = nullptr;
    ASSERT_EQ(cudaMallocAsync(&between, 400, stream.get()), cudaSuccess);
    EXPECT_EQ(complaint_of([&] {
                up::inclusive_scan(gpu, data, static_cast<int*>(between), 100);
                up::inclusive_scan(gpu, static_cast<int*>(between), data, 100, up::maximum{});
              }),
              "nothing thrown");
    ASSERT_EQ(cudaFreeAsync(between, stream.get()), cudaSuccess);
  });
  scans.replay();
  EXPECT_EQ(read(data), multiples(100, 1));
}
#endif

TEST(ending, a_context_or_a_buffer_leaves_another_streams_capture_unharmed) {
  const own_stream stream;
  tiny_executor capturing(stream.get());
  auto data = make_array(capturing, std::vector<int>(5000, 1));
  const own_stream other_stream;
  std::optional<tiny_executor> other(other_stream.get());
  auto others = make_array(*other, std::vector<int>(5000, 1));
  up::inclusive_scan(*other, others, others,
                     up::by_offsets(make_array(*other, std::vector<int>{0, 5000}), 1, 5000));
  const graph scan(stream, [&] {
    up::inclusive_scan(capturing, data, data, 5000);
    other.reset();
    EXPECT_EQ(read(others), multiples(5000, 1));
    others = {};
  });
  scan.replay();
  EXPECT_EQ(read(data), multiples(5000, 1));
}

TEST(ending, a_stream_may_go_before_its_context_and_both_before_a_buffer) {
  std::optional<own_stream> stream(std::in_place);
  std::optional<tiny_executor> gpu(stream->get());
  auto data = make_output<int>(*gpu, 5000);
  up::launch(*gpu, fill_late, 1, 32, data, 5000, 2);
  up::inclusive_scan(*gpu, data, data, 5000);
  stream.reset();
  gpu.reset();
  EXPECT_EQ(read(data), multiples(5000, 2));
}

TEST(to_host, waits_for_another_context_that_wrote_to_the_buffer) {
  const own_stream stream;
  const executor owner;
  tiny_executor writer(stream.get());
  auto in = make_output<int>(writer, 5000);
  auto out = make_output<int>(owner, 5001);
  up::launch(writer, fill_late, 1, 32, in, 5000, 2);
  up::inclusive_scan(writer, in, out.data() + 1, 5000);
  EXPECT_EQ(reference::part(read(out), 1, 5000), multiples(5000, 2));
  up::launch(writer, fill_late, 1, 32, out.data(), 5001, 3);
  EXPECT_EQ(read(out), std::vector<int>(5001, 3));
  const graph fill(stream, [&] { up::launch(writer, fill_late, 1, 32, out, 5001, 4); });
  fill.replay();
  EXPECT_EQ(read(out), std::vector<int>(5001, 4));
}

TEST(to_host, refuses_during_a_capture_and_leaves_it_unharmed) {
  const own_stream stream;
  executor gpu(stream.get());
  auto data = make_array(gpu, std::vector<int>(9, 1));
  const graph scan(stream, [&] {
    up::inclusive_scan(gpu, data, data, 9);
    EXPECT_EQ(complaint_of([&] { read(data); }),
              "to_host: the stream is being captured, so its work has not run");
  });
  scan.replay();
  EXPECT_EQ(read(data), multiples(9, 1));
}

class wrong_offsets : public testing::Test {
 protected:
  void scan(up::context& who) { up::inclusive_scan(who, data, data, up::by_offsets(offsets, 3, 6)); }

  const std::string complaint =
      "inclusive_scan: offsets[2] is wrong: offsets run from 0 to n, and never fall";
  own_stream stream;
  executor gpu{stream.get()};
  array_of<int> data = make_array(gpu, std::vector<int>(6, 1));
  array_of<int> offsets = make_array(gpu, std::vector<int>{0, 4, 2, 6});
};

TEST_F(wrong_offsets, are_thrown_once_by_whatever_waits) {
  const std::function<void()> waits[] = {[&] { read(data); }, [&] { gpu.wait(); }, [&] { gpu.trim(); },
                                         [&] { make_array(gpu, std::vector<int>{1}); }};
  for (const auto& wait : waits) {
    scan(gpu);
    EXPECT_EQ(complaint_of(wait), complaint);
    EXPECT_EQ(complaint_of(wait), "nothing thrown");
  }
}

TEST_F(wrong_offsets, are_thrown_by_a_buffer_that_another_context_wrote_before_it_ended) {
  {
    executor other;
    scan(other);
  }
  EXPECT_EQ(complaint_of([&] { read(data); }), complaint);
}

TEST_F(wrong_offsets, in_a_replayed_graph_are_not_blamed_on_the_next_call) {
  const graph wrong(stream, [&] { scan(gpu); });
  wrong.replay();
  up::inclusive_scan(gpu, data, data, 6);
  EXPECT_EQ(complaint_of([&] { gpu.wait(); }), complaint + " (from an earlier call, replayed in a graph)");
}

TEST_F(wrong_offsets, are_printed_if_nothing_ever_waits) {
  testing::internal::CaptureStderr();
  {
    executor other;
    scan(other);
    data = {};
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "upsweep: " + complaint + "\n");
}

TEST(threads, a_context_on_the_per_thread_stream_keeps_its_calls_in_order) {
  tiny_executor gpu(cudaStreamPerThread);
  auto data = make_output<int>(gpu, 5000);
  up::inclusive_scan(gpu, data, data, 5000);
  up::launch(gpu, fill_late, 1, 32, data, 5000, 2);
  std::thread([&] { up::inclusive_scan(gpu, data, data, 5000); }).join();
  EXPECT_EQ(read(data), multiples(5000, 2));
}

int current_device() {
  int device = -1;
  EXPECT_EQ(cudaGetDevice(&device), cudaSuccess);
  return device;
}

// On the last device, from a thread that is on the first.
TEST(devices, a_context_keeps_its_own_and_leaves_the_threads_alone) {
  int last = 0;
  ASSERT_EQ(cudaGetDeviceCount(&last), cudaSuccess);
  ASSERT_EQ(cudaSetDevice(--last), cudaSuccess);
  const own_stream stream;
  tiny_executor gpu(stream.get());
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  EXPECT_EQ(gpu.device(), last);
  const auto use = [&] {
    auto data = make_output<int>(gpu, 3000);
    up::launch(gpu, fill_late, 1, 32, data, 3000, 2);
    up::inclusive_scan(gpu, data, data, 3000);
    up::sort(gpu, data, data, 3000, up::descending);
    EXPECT_EQ(read(data), reference::flipped(multiples(3000, 2)));
    gpu.trim();
    EXPECT_EQ(current_device(), 0);
  };
  use();
  std::thread(use).join();
  if (last == 0) return;
  auto elsewhere = make_output<int>(executor(), 9);
  EXPECT_NE(complaint_of([&] { up::sort(gpu, elsewhere, elsewhere, 9); }).find("on another device"),
            std::string::npos);
}

TEST(devices, host_memory_that_one_cannot_reach_is_refused_by_name) {
  tiny_executor gpu;
  if (gpu.detail_facts().reads_pageable_memory)
    GTEST_SKIP() << "this device reaches all of the host's memory";
  std::vector<int> pageable(9, 1);
  auto data = make_array(gpu, pageable);
  const auto expect_refusal = [](const char* start, const auto& call) {
    const std::string complaint = complaint_of(call);
    EXPECT_EQ(complaint.rfind(start, 0), 0U) << complaint;
    EXPECT_NE(complaint.find("host memory that the device cannot reach"), std::string::npos) << complaint;
  };
  int* const wrong = pageable.data();
  expect_refusal("inclusive_scan: in is", [&] { up::inclusive_scan(gpu, wrong, data, 9); });
  expect_refusal("inclusive_scan: offsets is",
                 [&] { up::inclusive_scan(gpu, data, data, up::by_offsets(wrong, 1, 9)); });
  expect_refusal("unique: count is", [&] { up::unique(gpu, data, data, wrong, 9); });
  expect_refusal("sort: out is", [&] { up::sort(gpu, data, wrong, 9); });
  expect_refusal("sort: the count of on_device is",
                 [&] { up::sort(gpu, data, data, up::on_device(wrong, 9)); });
  EXPECT_EQ(read(data), pageable);
}

template <class Call>
std::optional<up::error_kind> kind_thrown_by(const Call& call) {
  try {
    call();
  } catch (const up::error& thrown) {
    return thrown.kind();
  }
  return {};
}

TEST(errors, have_a_kind) {
  const own_stream stream;
  executor gpu(stream.get());
  EXPECT_EQ(kind_thrown_by([&] { return up::buffer<char>(gpu, -1); }), up::error_kind::bad_argument);
  EXPECT_EQ(kind_thrown_by([&] { return up::buffer<char>(gpu, std::int64_t{1} << 50); }),
            up::error_kind::no_memory);
  const graph empty(stream, [&] { EXPECT_EQ(kind_thrown_by([&] { gpu.wait(); }), up::error_kind::device); });
}

#if defined(UPSWEEP_SIMULATOR)
TEST(devices, one_with_no_memory_pools_runs_direct_and_captured_calls) {
  const changed_settings restored;
  up::sim::current_settings().pools = false;
  const own_stream stream;
  tiny_executor gpu(stream.get());
  for (const int n : {2000, 5000}) check_inclusive(gpu, random_items<float>(n, 0), up::plus{});
  auto data = make_array(gpu, std::vector<int>(5000, 1));
  const graph scan(stream, [&] { up::inclusive_scan(gpu, data, data, 5000); });
  scan.replay();
  EXPECT_EQ(read(data), multiples(5000, 1));
}

TEST(hostile_device, a_sort_with_the_default_options_works_when_blocks_start_out_of_order) {
  const hostile_settings hostile(false);
  tiny_executor gpu;
  const auto keys = random_items<std::uint16_t>(9000, 0);
  auto data = make_array(gpu, keys);
  up::sort(gpu, data, data, keys.size());
  EXPECT_EQ(read(data), in_order(keys, stable_order(keys)));
}

TEST(hostile_device, so_does_a_sort_of_pairs_in_rows_or_segments) {
  const hostile_settings hostile(false);
  tiny_executor gpu;
  const auto keys = random_items<std::uint16_t>(9000, 1);
  const auto check = [&](const auto& shape, const std::vector<std::int64_t>& offsets) {
    auto sorted = make_output<std::uint16_t>(gpu, 9000);
    auto values = make_array(gpu, tabulate(9000, [](std::int64_t i) { return i; }));
    up::sort_pairs(gpu, make_array(gpu, keys), values, sorted, values, shape, up::descending);
    EXPECT_EQ(read(values), stable_order(keys, offsets, up::descending));
  };
  check(up::rows{2, 4500}, {0, 4500, 9000});
  const std::vector<std::int64_t> offsets{0, 7, 5001, 5001, 9000};
  check(up::by_offsets(make_array(gpu, offsets), 4, 9000), offsets);
}
#endif

}  // namespace
