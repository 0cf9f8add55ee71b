// Scans over shards on real ranks. Each test runs on the last 1, 2, ... of them.
#include <upsweep/mpi.hpp>

#include "../../examples/gpu_runtime.hpp"
#include "../support/suite.hpp"
#include "../support/wide_numbers.hpp"

namespace {

int rank_in(MPI_Comm ranks) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

int size_of(MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  return size;
}

template <class Body>
void on_each_number_of_ranks(const Body& body) {
  const int from_the_end = size_of(MPI_COMM_WORLD) - rank_in(MPI_COMM_WORLD);
  for (int size = 1; size <= size_of(MPI_COMM_WORLD); ++size) {
    MPI_Comm ranks = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, from_the_end <= size ? 0 : MPI_UNDEFINED, 0, &ranks);
    if (ranks == MPI_COMM_NULL) continue;
    SCOPED_TRACE("rank " + std::to_string(rank_in(ranks)) + " of " + std::to_string(size));
    executor who;
    body(up::across(ranks, who));
    MPI_Comm_free(&ranks);
  }
}

// This rank's part of n items. With an odd seed, some rank's is empty.
struct shard {
  std::int64_t first;
  std::int64_t size;

  shard(MPI_Comm ranks, std::int64_t n, int seed) {
    seeded_random random(seed);
    const int count = size_of(ranks);
    std::vector<std::int64_t> cuts{0, n};
    for (int r = 1; r < count; ++r)
      cuts.push_back(r + 1 == count && seed % 2 == 1 ? cuts[random.below(r + 1)] : random.below(n + 1));
    std::sort(cuts.begin(), cuts.end());
    first = cuts[rank_in(ranks)];
    size = cuts[rank_in(ranks) + 1] - first;
  }

  template <class T>
  std::vector<T> of(const std::vector<T>& all) const {
    return reference::part(all, first, size);
  }
};

template <class All, class T, class Op>
void check_from_init(All all, const std::vector<T>& items, int seed, Op op, T init) {
  const shard own(all.ranks, items.size(), seed);
  const auto expected = reference::inclusive_scan(items, op, init);
  auto in = make_array(all.who, own.of(items));
  auto out = make_output<T>(all.who, own.size);
  auto total = make_output<T>(all.who, 1);
  up::inclusive_scan(all, in, out, own.size, op, init);
  up::reduce(all, in, total, own.size, op, init);
  up::exclusive_scan(all, in, in, own.size, op, init);
  EXPECT_TRUE(same_bits(read(out), own.of(expected))) << "seed " << seed;
  EXPECT_TRUE(same_bits(read(in), own.of(reference::shifted(expected, init)))) << "seed " << seed;
  EXPECT_TRUE(same_bits(read(total), {items.empty() ? init : expected.back()})) << "seed " << seed;
}

TEST(shards, a_float_sum_has_the_bits_of_one_array) {
  on_each_number_of_ranks([](auto all) {
    int seed = 0;
    for (const std::int64_t n : {0, 1, 2, 7, 64, 100, 1024, on_simulator ? 3001 : 300001}) {
      const auto items = random_items<float>(n, ++seed);
      const shard own(all.ranks, n, seed);
      auto data = make_array(all.who, own.of(items));
      up::inclusive_scan(all, data, data, own.size);
      EXPECT_TRUE(same_bits(read(data), own.of(reference::inclusive_scan(items)))) << "n = " << n;
    }
  });
}

TEST(shards, init_is_folded_in_first_and_once) {
  on_each_number_of_ranks([](auto all) {
    for (int seed = 0; seed < (on_simulator ? 3 : 12); ++seed)
      check_from_init(all, random_items<float>(seed * seed * 9, seed), seed, up::plus{}, 1000.1F);
  });
}

TEST(shards, an_operator_gets_only_neighbours_and_in_order) {
  on_each_number_of_ranks([](auto all) {
    auto misused = make_array(all.who, std::vector<int>{0});
    const auto items = unit_intervals(77);
    const shard own(all.ranks, 77, 1);
    auto data = make_array(all.who, own.of(items));
    up::inclusive_scan(all, data, data, own.size, join_intervals{misused.data()});
    const auto from_1 = [](std::int64_t i) { return interval{1, static_cast<int>(i + 2)}; };
    EXPECT_TRUE(same_bits(read(data), own.of(tabulate(77, from_1))));
    EXPECT_EQ(read(misused)[0], 0);
  });
}

TEST(shards, halves_cross_the_ranks_as_floats) {
  on_each_number_of_ranks([](auto all) {
    const auto items = random_items<up::half>(500, 1);
    const shard own(all.ranks, 500, 2);
    auto data = make_array(all.who, own.of(items));
    up::inclusive_scan(all, data, data, own.size);
    const auto sums = reference::inclusive_scan(reference::converted<float>(items));
    EXPECT_TRUE(same_bits(read(data), own.of(reference::converted<up::half>(sums))));
  });
}

TEST(shards, a_product_crosses_the_ranks_unrounded_and_with_its_exponent) {
  on_each_number_of_ranks([](auto all) {
    const auto factors = wandering_factors<float>(500, 1, 3);
    const shard own(all.ranks, 500, 2);
    auto data = make_array(all.who, own.of(factors));
    up::inclusive_scan(all, data, data, own.size, up::times{});
    const auto wide =
        reference::inclusive_scan(reference::converted<wide_product<float>>(factors), std::multiplies{});
    EXPECT_TRUE(same_bits(read(data), own.of(reference::converted<float>(wide))));
  });
}

TEST(shards, bad_input_on_one_rank_throws_on_all_and_writes_nothing) {
  on_each_number_of_ranks([](auto all) {
    const bool is_at_fault = rank_in(all.ranks) == 0;
    auto data = make_array(all.who, std::vector<float>{1, 1});
    EXPECT_EQ(complaint_of([&] { up::inclusive_scan(all, data, data, is_at_fault ? 3 : 2); }),
              is_at_fault ? "inclusive_scan: in holds 2 items, but the shape needs 3"
                          : "inclusive_scan: rank 0 failed, and its own error says why");
    up::inclusive_scan(all, data, data, 2);
    EXPECT_EQ(read(data)[1], 2.0F * (rank_in(all.ranks) + 1));
  });
}

TEST(shards, an_intercommunicator_is_refused_on_every_rank) {
  const bool is_alone = rank_in(MPI_COMM_WORLD) == 0;
  MPI_Comm own_side = MPI_COMM_NULL;
  MPI_Comm both_sides = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, is_alone ? 0 : 1, 0, &own_side);
  MPI_Intercomm_create(own_side, 0, MPI_COMM_WORLD, is_alone ? 1 : 0, 0, &both_sides);
  executor who;
  auto data = make_array(who, std::vector<float>{1, 1});
  EXPECT_EQ(
      complaint_of([&] { up::inclusive_scan(up::across(both_sides, who), data, data, 2); }),
      "inclusive_scan: the communicator is an intercommunicator, but shards lie on the ranks of one group");
  EXPECT_TRUE(same_bits(read(data), {1, 1}));
  MPI_Comm_free(&both_sides);
  MPI_Comm_free(&own_side);
}

}  // namespace

int main(int argc, char** argv) {
#if UPSWEEP_HAS_DEVICE
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("Skipped: compiled, but there is no GPU");
    return 0;
  }
#endif
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
