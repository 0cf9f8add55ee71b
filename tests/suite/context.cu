// Contexts: graphs, allocators, streams, progress, buffers and launches.
#include "../support/flat_checks.hpp"
#include "../support/graphs.hpp"

namespace {

TEST(context, a_captured_first_call_replays_on_new_data_between_larger_direct_calls) {
  for (const up::progress progress : every_progress) {
    const own_stream stream;
    tiny_executor gpu(stream.get(), {progress});
    auto in = make_output<float>(gpu, 5000);
    auto out = make_output<float>(gpu, 5000);
    const graph scans(stream, [&] {
      up::inclusive_scan(gpu, std::as_const(in), out, 2000);
      up::inclusive_scan(gpu, std::as_const(in), out, 5000);
      up::inclusive_scan(gpu, std::as_const(in), out, 3000);
    });
    EXPECT_TRUE(same_bits(read(out), read(in))) << "a capture must run nothing";

    for (int round = 1; round <= 3; ++round) {
      const auto items = random_items<float>(5000, round);
      overwrite(gpu, in, items);
      scans.replay();
      EXPECT_TRUE(same_bits(read(out), reference::inclusive_scan(items)));
      check_inclusive(gpu, random_items<float>(6000 * round, round), up::plus{});
    }
  }
}

TEST(context, stale_cells_do_not_come_back_when_the_epoch_wraps) {
  tiny_executor gpu;
  check_inclusive(gpu, random_items<float>(20000, 0), up::plus{});
  gpu.detail_scratch().skip_to_epoch(0xfffffffe);
  // A small call leaves the first call's tile states as they are, for the call that gets its epoch again.
  check_inclusive(gpu, random_items<float>(1000, 1), up::plus{});
  check_inclusive(gpu, random_items<float>(20000, 2), up::plus{});
}

TEST(context, takes_dirty_16_byte_aligned_memory_from_an_allocator_and_gives_it_back) {
  for (const up::progress progress : every_progress) {
    dirty_allocator pool;
    tiny_executor gpu({}, {progress, &pool});
    for (int round = 0; round < 3; ++round)
      check_inclusive(gpu, random_items<float>(9000, round), up::plus{});
    EXPECT_EQ(pool.calls(), 3);
    EXPECT_TRUE(pool.got_all_back_in_order());
  }
}

TEST(context, scratch_stays_under_one_percent_of_the_input) {
  for (const std::int64_t n : {100000, on_gpu ? 30000000 : 300000}) {
    dirty_allocator pool;
    executor gpu({}, {default_progress, &pool});
    check_inclusive(gpu, random_items<float>(n, 0), up::plus{});
    EXPECT_LT(pool.most_bytes(), n * sizeof(float) / 100);
  }
}

TEST(context, an_allocator_with_no_memory_is_an_error_before_anything_is_written) {
  dirty_allocator pool;
  tiny_executor gpu({}, {default_progress, &pool});
  const auto in = make_array(gpu, random_items<float>(9000, 0));
  auto out = make_output<float>(gpu, 9000);
  pool.run_dry(true);
  EXPECT_EQ(complaint_of([&] {
              up::inclusive_scan(gpu, in, out, 9000);
            }).rfind("inclusive_scan: no memory for ", 0),
            0U);
  EXPECT_TRUE(same_bits(read(out), std::vector<float>(9000, unwritten<float>())));
  pool.run_dry(false);
  check_inclusive(gpu, read(in), up::plus{});
}

TEST(context, can_be_moved) {
  executor first;
  check_inclusive(first, random_items<float>(9000, 0), up::plus{});
  executor second = std::move(first);
  check_inclusive(second, random_items<float>(9000, 1), up::plus{});
  second = executor();
  check_inclusive(second, random_items<float>(9000, 2), up::plus{});
}

#if defined(UPSWEEP_SIMULATOR)
TEST(hostile_device, tickets_work_when_blocks_start_out_of_order) {
  const hostile_settings hostile(false);
  tiny_executor gpu({}, {up::progress::ticket});
  check_inclusive(gpu, random_items<float>(20000, 0), up::plus{});
}

TEST(hostile_device, never_wait_finishes_when_a_waiting_blocks_predecessor_never_runs) {
  const hostile_settings hostile(true);
  tiny_executor gpu({}, {up::progress::never_wait});
  check_inclusive(gpu, random_items<float>(20000, 0), up::plus{});
}
#endif

TEST(buffer, may_be_empty_or_hold_bools) {
  const executor gpu;
  EXPECT_TRUE(up::buffer<int>(gpu, 0).to_host().empty());
  EXPECT_EQ(up::buffer<int>(gpu, std::vector<int>{}).data(), nullptr);
  const std::vector<bool> flags{true, false, true};
  EXPECT_EQ(up::buffer<bool>(gpu, flags).to_host(), flags);
}

TEST(buffer, a_bad_size_is_an_error_and_the_context_goes_on) {
  tiny_executor gpu;
  EXPECT_EQ(complaint_of([&] { return up::buffer<int>(gpu, -1); }),
            "buffer: n is -1, but cannot be negative");
  EXPECT_EQ(complaint_of([&] {
              return up::buffer<char>(gpu, std::int64_t{1} << 50);
            }).rfind("buffer: no memory for 1125899906842624 bytes", 0),
            0U);
  check_inclusive(gpu, random_items<float>(9000, 0), up::plus{});
}

__global__ void number_threads(std::int64_t* out, std::int64_t first) {
  const unsigned i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[i] = first + i;
}

TEST(launch, takes_integers_or_dim3_and_converts_arguments) {
  const executor gpu;
  auto out = make_output<std::int64_t>(gpu, 30);
  up::launch(gpu, number_threads, std::size_t{2}, dim3(5, 3), out, 7);
  up::launch(gpu, number_threads, 0, 32, out.data(), 0);
  EXPECT_EQ(read(out), tabulate(30, [](auto i) { return i + 7; }));
  EXPECT_EQ(complaint_of([&] { up::launch(gpu, number_threads, -1, 32, out, 0); }),
            "launch: blocks is -1, but cannot be negative");
  EXPECT_EQ(complaint_of([&] { up::launch(gpu, number_threads, 1, 1025, out, 0); }),
            "launch: threads is 1025, but a block has from 1 to 1024");
}

}  // namespace
