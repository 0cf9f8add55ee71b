// What only a real GPU has the speed or the concurrency for.
#include "../support/flat_checks.hpp"
#include "../support/graphs.hpp"

namespace {

template <class T>
T item_at(const up::buffer<T>& array, std::int64_t i) {
  T item{};
  EXPECT_EQ(cudaMemcpy(&item, array.data() + i, sizeof item, cudaMemcpyDeviceToHost), cudaSuccess);
  return item;
}

TEST(large_inputs, a_scan_and_a_reduction_go_past_2_to_the_32_items) {
  const std::int64_t n = (std::int64_t{1} << 32) + 1;
  for (const up::progress progress : every_progress) {
    executor gpu({}, {progress});
    up::buffer<std::uint8_t> bytes(gpu, n);
    ASSERT_EQ(cudaMemset(bytes.data(), 3, n), cudaSuccess);
    up::buffer<std::int64_t> total(gpu, 1);
    up::reduce(gpu, bytes, total, n);
    up::inclusive_scan(gpu, bytes, bytes, n);
    EXPECT_EQ(read(total)[0], 3 * n);
    for (const std::int64_t i : {n / 2 + 77, n - 2, n - 1}) EXPECT_EQ(item_at(bytes, i), 3 * (i + 1) % 256);
  }
}

TEST(large_inputs, segments_and_a_histogram_go_past_2_to_the_32_items) {
  const std::int64_t n = (std::int64_t{1} << 32) + 1000;
  executor gpu;
  up::buffer<std::uint8_t> bytes(gpu, n);
  for (const std::int64_t inner : {1, 8}) {
    ASSERT_EQ(cudaMemset(bytes.data(), 3, n), cudaSuccess);
    const std::int64_t rows = n / inner;
    const up::buffer<std::int64_t> offsets(gpu, std::vector<std::int64_t>{0, 5, rows - 9, rows});
    up::buffer<std::int64_t> totals(gpu, 3 * inner);
    up::histogram(gpu, bytes, totals, n, inner == 1 ? 3 : 4);
    EXPECT_EQ(read(totals)[inner == 1 ? 2 : 3], inner == 1 ? 0 : n);
    up::reduce(gpu, bytes, totals, up::by_offsets(offsets, 3, rows, inner));
    EXPECT_EQ(read(totals)[2 * inner - 1], 3 * (rows - 14));
    up::inclusive_scan(gpu, bytes, bytes, up::by_offsets(offsets, 3, rows, inner));
    EXPECT_EQ(item_at(bytes, (rows - 10) * inner), 3 * (rows - 14) % 256);
    EXPECT_EQ(item_at(bytes, n - 1), 27);
  }
}

struct byte_of_place {
  UPSWEEP_HOST_DEVICE std::uint8_t operator()(std::int64_t i) const { return static_cast<std::uint8_t>(i); }
};

struct is_not_seven {
  __device__ bool operator()(std::uint8_t x) const { return x != 7; }
};

TEST(large_inputs, a_select_and_a_sort_go_past_2_to_the_32_items) {
  constexpr std::int64_t each = 1 << 24;
  const std::int64_t n = 256 * each + 1;
  executor gpu;
  up::buffer<std::uint8_t> out(gpu, n + 256 * 70000);
  up::buffer<std::int64_t> count(gpu, 1);
  up::select(gpu, up::generate(byte_of_place{}), out, count, n, is_not_seven{});
  EXPECT_EQ(read(count)[0], n - each);
  EXPECT_EQ(item_at(out, n - each - 2), 255);
  EXPECT_EQ(item_at(out, n - each - 1), 0);

  // Enough that more than 2^32 are kept.
  const std::int64_t more = 256 * (each + 70000);
  up::select(gpu, up::generate(byte_of_place{}), out, count, more, is_not_seven{});
  EXPECT_EQ(read(count)[0], more / 256 * 255);
  EXPECT_EQ(item_at(out, more / 256 * 255 - 1), 255);

  up::sort(gpu, up::generate(byte_of_place{}), out, n);
  for (const int key : {1, 128, 255}) {
    EXPECT_EQ(item_at(out, key * each), key - 1);
    EXPECT_EQ(item_at(out, key * each + 1), key);
  }
  EXPECT_EQ(item_at(out, n - 1), 255);
}

// Key i of the sorted is i * step + 1. The multiplier is odd, so it permutes the low bits.
struct shuffled_steps {
  static constexpr std::uint64_t step = 0xabcdef01;

  UPSWEEP_HOST_DEVICE std::uint64_t operator()(std::uint64_t i) const {
    return (i >> 32 << 32 | static_cast<std::uint32_t>(i * 0x9e3779b1)) * step + 1;
  }
};

struct is_misplaced {
  const std::uint64_t* sorted;
  UPSWEEP_HOST_DEVICE int operator()(std::int64_t i) const {
    return sorted[i] != i * shuffled_steps::step + 1;
  }
};

TEST(large_inputs, a_sort_by_buckets_goes_past_2_to_the_32_items) {
  const std::int64_t n = (std::int64_t{1} << 32) + 1;
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  ASSERT_EQ(cudaMemGetInfo(&free_bytes, &all_bytes), cudaSuccess);
  if (free_bytes < 17.0 * n) GTEST_SKIP() << "it needs 68 GiB";
  executor gpu;
  up::buffer<std::uint64_t> out(gpu, n);
  up::buffer<int> any_misplaced(gpu, 1);
  up::sort(gpu, up::generate(shuffled_steps{}), out, n);
  up::reduce(gpu, up::generate(is_misplaced{out.data()}), any_misplaced, n, up::maximum{});
  EXPECT_EQ(read(any_misplaced)[0], 0);
}

// One place in each 2^22 has a 9, and the last has a 10.
struct rare_peaks {
  std::int64_t last;

  UPSWEEP_HOST_DEVICE std::uint8_t operator()(std::int64_t i) const {
    return i == last ? 10 : i % (1 << 22) == 5 ? 9 : static_cast<std::uint8_t>(i % 2);
  }
};

TEST(large_inputs, a_top_k_goes_past_2_to_the_32_items) {
  const std::int64_t n = (std::int64_t{1} << 32) + 100;
  std::vector<std::int64_t> expected{n - 1};
  for (std::int64_t i = 5; i < n; i += 1 << 22) expected.push_back(i);
  expected.insert(expected.end(), {1, 3, 7, 9});
  executor gpu;
  for (const std::int64_t k : {expected.size(), std::size_t{1}}) {
    auto indices = make_output<std::int64_t>(gpu, k);
    up::top_k(gpu, up::generate(rare_peaks{n - 1}), up::discard, indices, n, k);
    expected.resize(k);
    EXPECT_EQ(read(indices), expected);
  }
}

TEST(large_inputs, a_float_scan_of_2_to_the_28_items_has_the_same_bits_on_the_gpu_and_the_host) {
  auto items = random_items<float>(1 << 28, 1);
  executor gpu;
  auto on_device = make_array(gpu, items);
  up::inclusive_scan(gpu, on_device, on_device, items.size());
  const auto expected = reference::inclusive_scan(items);
  up::inclusive_scan(up::host, items, items, items.size());
  EXPECT_TRUE(same_bits(read(on_device), expected));
  EXPECT_TRUE(same_bits(items, expected));
}

TEST(large_inputs, a_float_sum_has_the_same_bits_ten_times_beside_other_work) {
  const auto items = random_items<float>(1 << 26, 2);
  const own_stream first;
  const own_stream second;
  executor gpu(first.get());
  executor other(second.get());
  const auto in = make_array(gpu, items);
  auto noise = make_array(other, items);
  auto sums = make_output<float>(gpu, 10);
  for (int round = 0; round < 10; ++round) {
    up::inclusive_scan(other, noise, noise, items.size() >> round % 3);
    up::reduce(gpu, in, sums.data() + round, items.size());
  }
  other.wait();
  EXPECT_TRUE(same_bits(read(sums), std::vector<float>(10, reference::inclusive_scan(items).back())));
}

TEST(scratch, stays_under_one_percent_for_shapes_and_compaction_and_a_copy_and_a_tenth_for_a_sort) {
  constexpr std::int64_t n = 1 << 24;
  const auto share_of = [](const auto& call) {
    dirty_allocator pool;
    executor gpu({}, {default_progress, &pool});
    up::buffer<float> data(gpu, std::vector<float>(n, 1));
    call(gpu, data);
    gpu.wait();
    return static_cast<double>(pool.most_bytes()) / (n * sizeof(float));
  };
  const up::buffer<int> offsets(executor{}, std::vector<int>{0, 5, n});
  for (const std::int64_t inner : {1, 3, 17, 32, 33, 4096})
    EXPECT_LT(share_of([&](auto& gpu, auto& data) {
                up::inclusive_scan(gpu, std::as_const(data), data, up::axis{1, n / inner, inner});
              }),
              0.01);
  EXPECT_LT(share_of([&](auto& gpu, auto& data) {
              up::inclusive_scan(gpu, data, data, up::by_offsets(offsets, 2, n));
              const up::buffer<int> wide(gpu, std::vector<int>{0, 5, n / 64});
              up::inclusive_scan(gpu, data, data, up::by_offsets(wide, 2, n / 64, 64));
              gpu.wait();
            }),
            0.01);
  EXPECT_LT(share_of([&](auto& gpu, auto& data) {
              up::select_flagged(gpu, data, up::generate(byte_of_place{}), data, up::discard, n);
            }),
            0.01);
  EXPECT_LT(share_of([&](auto& gpu, auto& data) { up::sort(gpu, data, data, n); }), 1.1);
  EXPECT_LT(share_of([&](auto& gpu, auto& data) {
              auto* const wide = reinterpret_cast<std::uint64_t*>(data.data());
              up::sort(gpu, wide, wide, n / 2);
            }),
            1.1);
}

TEST(scratch, of_a_sort_is_a_copy_and_a_tenth_for_short_rows_and_segments_too) {
  constexpr std::int64_t count = 10000;
  constexpr std::int64_t length = 8193;
  constexpr std::int64_t n = count * length;
  dirty_allocator pool;
  executor gpu({}, {default_progress, &pool});
  auto keys = make_array(gpu, random_items<int>(n, 1));
  auto again = make_array(gpu, read(keys));
  up::sort(gpu, keys, keys, up::rows{count, length});
  const auto offsets = tabulate(3 * count + 1, [](std::int64_t s) { return (s + 2) / 3 * length; });
  up::sort(gpu, again, again, up::by_offsets(make_array(gpu, offsets), 3 * count, n));
  auto expected = random_items<int>(n, 1);
  up::sort(up::host, expected, expected, up::rows{count, length});
  EXPECT_TRUE(same_bits(read(keys), expected));
  EXPECT_TRUE(same_bits(read(again), expected));
  EXPECT_LT(pool.most_bytes(), 1.1 * n * sizeof(int));
}

TEST(scratch, of_a_group_by_is_about_one_copy_of_the_ids) {
  constexpr std::int64_t n = 1 << 27;
  dirty_allocator pool;
  executor gpu({}, {default_progress, &pool});
  auto order = make_output<std::int64_t>(gpu, n);
  auto starts = make_output<std::int64_t>(gpu, 257);
  up::group_by(gpu, up::generate(byte_of_place{}), order, starts, n, 256);
  EXPECT_EQ(read(starts), tabulate(257, [](std::int64_t g) { return g * (n / 256); }));
  EXPECT_EQ(item_at(order, n / 256 + 1), 257);
  EXPECT_LT(pool.most_bytes(), 1.25 * n);
}

TEST(scratch, of_a_top_k_grows_with_k_and_not_with_the_row) {
  const auto bytes_for = [](std::int64_t n, std::int64_t k) {
    dirty_allocator pool;
    executor gpu({}, {default_progress, &pool});
    up::top_k(gpu, up::generate(rare_peaks{}), up::discard, make_output<int>(gpu, k), n, k);
    gpu.wait();
    return pool.most_bytes();
  };
  for (const std::int64_t k : {1, 2049, 100000, 3000000})
    for (const int bits : {25, 28, 31}) EXPECT_LT(bytes_for(std::int64_t{1} << bits, k), (4 << 20) + 80 * k);
}

}  // namespace
