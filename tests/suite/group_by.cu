// group_by, and a chain of verbs that never returns to the host.
#include "../support/sort_checks.hpp"
#if UPSWEEP_HAS_DEVICE
#include "../support/graphs.hpp"
#endif

namespace {

template <class Id = int, class Who>
void check_grouping(Who& who, int n, int groups, int pad) {
  SCOPED_TRACE(std::to_string(n) + " ids, " + std::to_string(groups) + " groups, pad " + std::to_string(pad));
  seeded_random random(n);
  const auto ids = tabulate(
      n + 5, [&](auto /*i*/) { return static_cast<Id>(random.below(groups + 3) * random.below(3) / 2 - 1); });
  std::vector<std::vector<int>> members(groups);
  for (int i = 0; i < n; ++i)
    if (const auto id = static_cast<unsigned>(+ids[i]); id < members.size()) members[id].push_back(i);

  std::vector<int> order;
  std::vector<std::int64_t> starts{0};
  std::vector<int> block_ids;
  for (int id = 0; id < groups; ++id) {
    order.insert(order.end(), members[id].begin(), members[id].end());
    while (order.size() % pad != 0) order.push_back(n);
    block_ids.resize(order.size() / pad, id);
    starts.push_back(static_cast<std::int64_t>(order.size()));
  }
  order.resize(n + groups * (pad - 1), n);
  block_ids.resize((order.size() + pad - 1) / pad, -1);
  order.resize(order.size() + 5, unwritten<int>());
  block_ids.resize((order.size() + pad - 1) / pad, unwritten<int>());

  auto got_order = make_output<int>(who, order.size());
  auto got_starts = make_output<std::int64_t>(who, groups + 1);
  auto got_block_ids = make_output<int>(who, block_ids.size());
  up::group_by(who, make_array(who, ids), got_order, got_starts,
               up::on_device(make_array(who, std::vector<int>{n}), n + 5), groups, pad, got_block_ids);
  EXPECT_TRUE(same_bits(read(got_order), order));
  EXPECT_TRUE(same_bits(read(got_starts), starts));
  EXPECT_TRUE(same_bits(read(got_block_ids), block_ids));
  if (pad > 1) return;
  got_order = make_output<int>(who, order.size());
  got_starts = make_output<std::int64_t>(who, groups + 1);
  up::group_by(who, make_array(who, ids), got_order, got_starts, n, groups);
  EXPECT_TRUE(same_bits(read(got_order), order));
  EXPECT_TRUE(same_bits(read(got_starts), starts));
}

TEST(group_by, is_stable_and_padded_and_leaves_out_ids_out_of_range) {
  on_each_progress([](auto& who) {
    check_grouping(who, 0, 3, 4);
    check_grouping(who, 8, 0, 1);
    check_grouping(who, 8, 2, 1);
    check_grouping(who, 3000, 257, 32);
    check_grouping(who, 3000, 40, 1);
    check_grouping(who, 0, 1500, 2);
    check_grouping(who, 300, 1500, 3);
    check_grouping(who, 4500, 5, 128);
    check_grouping(who, 2000, 1500, 1);
  });
}

TEST(group_by, takes_more_groups_than_its_ids_can_name) {
  tiny_executor who;
  for (const int pad : {1, 2}) {
    check_grouping<std::int8_t>(who, 1500, 800, pad);
    check_grouping<std::uint8_t>(who, 1500, 800, pad);
  }
  check_grouping<std::int8_t>(who, 0, 800, 1);
}

TEST(group_by, takes_many_ids_and_many_groups) {
  if (on_simulator) GTEST_SKIP() << "tiny tiles reach the same kernels on the simulator";
  tiny_executor who;
  check_grouping(who, 65552, 128, 64);
  check_grouping(who, 3000000, 1000000, 2);
  check_grouping(who, 3000000, 200, 1);
  executor shipped;
  for (const int groups : {1, 128, 2047, 2048}) check_grouping(shipped, 300000, groups, 1);
}

TEST(group_by, bad_input_throws) {
  tiny_executor who;
  const auto ids = make_array(who, std::vector<int>(10, 0));
  auto order = make_output<int>(who, 15);
  auto starts = make_output<std::int64_t>(who, 4);
  auto block_ids = make_output<int>(who, 15);
  const auto complaint = [&](int pad) {
    return complaint_of([&] { up::group_by(who, ids, order, starts, 10, 3, pad, block_ids); });
  };
  EXPECT_EQ(complaint(0), "group_by: pad is 0, but must be 1 or more");
  EXPECT_EQ(complaint(3), "group_by: order holds 15 items, but the shape needs 16");
}

#if UPSWEEP_HAS_DEVICE
struct is_positive {
  UPSWEEP_HOST_DEVICE bool operator()(float x) const { return x > 0.5F; }
};

TEST(chain, select_then_scan_then_sort_replays_from_one_graph) {
  for (const up::progress progress : every_progress) {
    const own_stream stream;
    tiny_executor gpu(stream.get(), {progress});
    auto data = make_output<float>(gpu, 3000);
    auto count = make_output<int>(gpu, 1);
    const graph chain(stream, [&] {
      up::select(gpu, data, data, count, 3000, is_positive{});
      up::inclusive_scan(gpu, data, data, up::on_device(count, 3000));
      up::sort(gpu, data, data, up::on_device(count, 3000), up::descending);
    });
    for (int round = 0; round < 2; ++round) {
      const auto items = random_items<float>(3000, round);
      overwrite(gpu, data, items);
      chain.replay();
      std::vector<float> kept;
      std::copy_if(items.begin(), items.end(), std::back_inserter(kept), is_positive{});
      kept = reference::inclusive_scan(kept);
      EXPECT_TRUE(same_bits(reference::part(read(data), 0, read(count)[0]),
                            in_order(kept, stable_order(kept, up::descending))));
    }
  }
}

TEST(sort, too_little_memory_throws_with_the_input_unchanged) {
  dirty_allocator pool;
  tiny_executor gpu({}, {default_progress, &pool});
  const auto keys = random_keys<float>(2000, 1);
  auto in_place = make_array(gpu, keys);
  pool.run_dry(true);
  const std::string complaint = complaint_of([&] { up::sort(gpu, in_place, in_place, 2000); });
  EXPECT_EQ(complaint.rfind("sort: no memory for ", 0), 0) << complaint;
  EXPECT_NE(complaint.find(" bytes in options.allocator"), std::string::npos) << complaint;
  EXPECT_TRUE(same_bits(read(in_place), keys));
  pool.run_dry(false);
  up::sort(gpu, in_place, in_place, 2000);
  EXPECT_TRUE(same_bits(read(in_place), in_order(keys, stable_order(keys))));
  EXPECT_TRUE(pool.got_all_back_in_order());
}
#endif

}  // namespace
