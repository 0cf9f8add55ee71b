// Sorts and group_by.
#include <upsweep/group_by.hpp>
#include <upsweep/reduce.hpp>
#include <upsweep/search_sorted.hpp>
#include <upsweep/sort.hpp>

#include "inputs.hpp"
#include "peer.hpp"

namespace bench {

// Rows whose keys, with their old places, strictly ascend by rank(key) can only be the stable sort.
template <class Key, class Rank>
bool is_stable_sort(const up::context& gpu, const Key* keys, const Key* sorted, const int* from, int n,
                    int length, Rank rank) {
  return holds_for_all(gpu, n, [=] __device__(std::int64_t i) {
    if (from[i] < 0 || from[i] >= length || sorted[i] != keys[i - i % length + from[i]]) return false;
    if (i % length == 0 || rank(sorted[i - 1]) < rank(sorted[i])) return true;
    return rank(sorted[i - 1]) == rank(sorted[i]) && from[i - 1] < from[i];
  });
}

struct under_mask {
  std::uint64_t mask;
  UPSWEEP_HOST_DEVICE std::uint64_t operator()(std::uint64_t key) const { return key & mask; }
  UPSWEEP_HOST_DEVICE std::uint64_t operator()(std::uint32_t key) const { return key & mask; }
  UPSWEEP_HOST_DEVICE double operator()(double key) const { return key; }
};

struct negated {
  UPSWEEP_HOST_DEVICE double operator()(double key) const { return -key; }
};

struct hashed {
  template <class Key>
  UPSWEEP_HOST_DEVICE std::uint64_t operator()(Key key) const {
    return random_bits(up::detail::from_bytes<std::uint64_t>(key));
  }
};

// The same for the same keys in any order.
template <class Key>
std::uint64_t checksum(up::context& gpu, const up::buffer<Key>& keys) {
  auto sum = output<std::uint64_t>(gpu, 1);
  up::reduce(gpu, up::transform(keys, hashed{}), sum, keys.size());
  return sum.to_host()[0];
}

template <class Key>
outcome sort_keys(int n, keys_are kind = keys_are::random) {
  up::context gpu;
  const auto in = make_keys<Key>(gpu, n, kind);
  auto out = output<Key>(gpu, n);
  const double ours = micros([&] { up::sort(gpu, in, out, n); });
  const bool ascends = holds_for_all(
      gpu, n - 1, [key = out.data()] __device__(std::int64_t i) { return key[i] <= key[i + 1]; });
  const bool is_right = ascends && checksum(gpu, in) == checksum(gpu, out);
  return {0, ours, peer::sort(in.data(), out.data(), n), is_right};
}

template <class Key>
outcome sort_pairs(int n, keys_are kind, int end_bit = 8 * sizeof(Key)) {
  up::context gpu;
  const auto keys = make_keys<Key>(gpu, n, kind);
  const auto values = places(gpu, n, n);
  auto keys_out = output<Key>(gpu, n);
  auto out = output<int>(gpu, n);
  const up::sort_order order = end_bit == 8 * sizeof(Key) ? up::sort_order{} : up::ascending.bits(0, end_bit);
  const double ours = micros([&] { up::sort_pairs(gpu, keys, values, keys_out, out, n, order); });
  const bool is_right = is_stable_sort(gpu, keys.data(), keys_out.data(), out.data(), n, n,
                                       under_mask{~std::uint64_t{0} >> (64 - end_bit)});
  return {0, ours, peer::sort_pairs(keys.data(), values.data(), keys_out.data(), out.data(), n, end_bit),
          is_right};
}

outcome sort_rows(int rows, int length) {
  const int n = rows * length;
  const up::rows shape{rows, length};
  up::context gpu;
  const auto keys = make_keys<float>(gpu, n);
  const auto values = places(gpu, n, length);
  const auto offsets =
      tabulate<int>(gpu, rows + 1, [=] __device__(std::int64_t r) { return static_cast<int>(r) * length; });
  auto keys_out = output<float>(gpu, n);
  auto out = output<int>(gpu, n);
  const double ours =
      micros([&] { up::sort_pairs(gpu, keys, values, keys_out, out, shape, up::descending); });
  const bool is_right = is_stable_sort(gpu, keys.data(), keys_out.data(), out.data(), n, length, negated{});
  const peer_time theirs = peer::sort_segments_descending(keys.data(), values.data(), keys_out.data(),
                                                          out.data(), n, rows, offsets.data());
  return {0, ours, theirs, is_right};
}

// The peer sorts the keys with their places, which are made beforehand.
template <class Key>
outcome argsort(int n) {
  up::context gpu;
  const auto keys = make_keys<Key>(gpu, n);
  const auto values = places(gpu, n, n);
  auto keys_out = output<Key>(gpu, n);
  auto out = output<int>(gpu, n);
  const double ours = micros([&] { up::argsort(gpu, keys, out, n); });
  const bool is_right =
      holds_for_all(gpu, n - 1, [=, key = keys.data(), from = out.data()] __device__(std::int64_t i) {
        if (from[i] < 0 || from[i] >= n || from[i + 1] < 0 || from[i + 1] >= n) return false;
        return key[from[i]] < key[from[i + 1]] || (key[from[i]] == key[from[i + 1]] && from[i] < from[i + 1]);
      });
  return {0, ours,
          peer::sort_pairs(keys.data(), values.data(), keys_out.data(), out.data(), n, 8 * sizeof(Key)),
          is_right};
}

outcome sort_segments(int count, int length) {
  const int n = count * length;
  up::context gpu;
  const auto keys = make_keys<double>(gpu, n, keys_are::normal);
  const auto values = places(gpu, n, length);
  const auto offsets =
      tabulate<int>(gpu, count + 1, [=] __device__(std::int64_t s) { return static_cast<int>(s) * length; });
  auto keys_out = output<double>(gpu, n);
  auto out = output<int>(gpu, n);
  const double ours = micros([&] {
    up::sort_pairs(gpu, keys, values, keys_out, out, up::by_offsets(offsets, count, n), up::descending);
  });
  const bool is_right = is_stable_sort(gpu, keys.data(), keys_out.data(), out.data(), n, length, negated{});
  const peer_time theirs = peer::sort_segments_descending(keys.data(), values.data(), keys_out.data(),
                                                          out.data(), n, count, offsets.data());
  return {0, ours, theirs, is_right};
}

outcome search(int n, int queries) {
  up::context gpu;
  const auto sorted = make_keys<std::uint32_t>(gpu, n, keys_are::sorted);
  const auto wanted = make_keys<std::uint32_t>(gpu, queries);
  auto out = output<int>(gpu, queries);
  const double ours = micros([&] { up::search_sorted(gpu, sorted, wanted, out, n, queries); });
  const bool is_right = holds_for_all(
      gpu, queries,
      [=, key = sorted.data(), query = wanted.data(), at = out.data()] __device__(std::int64_t i) {
        return at[i] >= 0 && at[i] <= n && (at[i] == 0 || key[at[i] - 1] < query[i]) &&
               (at[i] == n || key[at[i]] >= query[i]);
      });
  return {0, ours, {}, is_right};
}

// The peer sorts pairs by only the bits that the ids have.
outcome group_by(int n, int groups) {
  up::context gpu;
  const auto ids = tabulate<std::uint32_t>(
      gpu, n, [=] __device__(std::int64_t i) { return static_cast<std::uint32_t>(random_bits(i) % groups); });
  const auto values = places(gpu, n, n);
  auto order = output<int>(gpu, n);
  auto starts = output<int>(gpu, groups + 1);
  auto ids_out = output<std::uint32_t>(gpu, n);
  const double ours = micros([&] { up::group_by(gpu, ids, order, starts, n, groups); });
  const bool is_right = holds_for_all(
      gpu, n, [=, start = starts.data(), id = ids.data(), from = order.data()] __device__(std::int64_t i) {
        if (from[i] < 0 || from[i] >= n) return false;
        const std::uint32_t group = id[from[i]];
        if (i < start[group] || i >= start[group + 1]) return false;
        return i == start[group] || (from[i - 1] >= 0 && from[i - 1] < from[i] && id[from[i - 1]] == group);
      });
  const peer_time theirs = peer::sort_pairs(ids.data(), values.data(), ids_out.data(), order.data(), n,
                                            up::detail::log2_up(groups));
  return {0, ours, theirs, is_right};
}

void add_sort_cases(case_list& cases) {
  constexpr int n = large<std::uint32_t>;
  const std::pair<std::string, keys_are> kinds[] = {
      {"random", keys_are::random},          {"equal", keys_are::equal},   {"sorted", keys_are::sorted},
      {"reversed", keys_are::reversed},      {"16 values", keys_are::few}, {"Zipf", keys_are::zipf},
      {"each 100 times", keys_are::repeated}};
  for (const auto& named : kinds) {
    const keys_are kind = named.second;
    cases.insert(
        cases.end(),
        {{"sort/uint32, " + named.first, [=] { return sort_keys<std::uint32_t>(n, kind); }},
         {"sort/pairs of 32 bits, " + named.first, [=] { return sort_pairs<std::uint32_t>(n / 2, kind); }},
         {"sort/uint64, " + named.first, [=] { return sort_keys<std::uint64_t>(n / 2, kind); }}});
  }
  for (const int log : {10, 12, 13, 14, 16, 20, 24})
    cases.push_back(
        {"sort/uint32, 2^" + std::to_string(log), [=] { return sort_keys<std::uint32_t>((1 << log) - 3); }});
  for (const int log : {12, 16, 21, 22, 24, 28, 30})
    cases.push_back(
        {"sort/uint64, 2^" + std::to_string(log), [=] { return sort_keys<std::uint64_t>((1 << log) - 3); }});
  cases.insert(
      cases.end(),
      {
          {"sort/float, normal", [] { return sort_keys<float>(n, keys_are::normal); }},
          {"sort/double, normal", [] { return sort_keys<double>(n / 2, keys_are::normal); }},
          {"sort/times", [] { return sort_keys<std::uint64_t>(n / 2, keys_are::times); }},
          {"sort/pairs of double keys, normal", [] { return sort_pairs<double>(n / 2, keys_are::normal); }},
          {"sort/pairs of times", [] { return sort_pairs<std::uint64_t>(n / 2, keys_are::times); }},
          {"sort/float", [] { return sort_keys<float>(n); }},
          {"sort/pairs of 64-bit keys, random",
           [] { return sort_pairs<std::uint64_t>(n / 2, keys_are::random); }},
          {"sort/pairs of 32 bits, 2^22",
           [] { return sort_pairs<std::uint32_t>((1 << 22) - 3, keys_are::random); }},
          {"sort/7 million splats, by 45 bits",
           [] { return sort_pairs<std::uint64_t>(7000000, keys_are::splats, 45); }},
          {"sort/float pairs, 8 rows of 128512", [] { return sort_rows(8, 128512); }},
          {"sort/float pairs, 64 rows of 128512", [] { return sort_rows(64, 128512); }},
          {"sort/float pairs, 2000 rows of 8192", [] { return sort_rows(2000, 8192); }},
          {"sort/float pairs, 2000 rows of 8193", [] { return sort_rows(2000, 8193); }},
          {"sort/float pairs, 1000 rows of 16384", [] { return sort_rows(1000, 16384); }},
          {"sort/float pairs, 1000 rows of 16385", [] { return sort_rows(1000, 16385); }},
          {"sort/double pairs, 10000 segments of 500", [] { return sort_segments(10000, 500); }},
          {"sort/double pairs, 10000 segments of 800", [] { return sort_segments(10000, 800); }},
          {"sort/double pairs, 3000 segments of 2000", [] { return sort_segments(3000, 2000); }},
          {"sort/double pairs, 3000 segments of 6000", [] { return sort_segments(3000, 6000); }},
          {"sort/argsort of uint8", [] { return argsort<std::uint8_t>(n / 2); }},
          {"sort/argsort of uint16", [] { return argsort<std::uint16_t>(n / 2); }},
          {"search_sorted/2^24 queries in 2^20 keys", [] { return search(1 << 20, 1 << 24); }},
          {"sort/float pairs, 40000 rows of 200", [] { return sort_rows(40000, 200); }},
          {"group_by/8 ids in 32 groups", [] { return group_by(8, 32); }},
          {"group_by/65552 ids in 128 groups", [] { return group_by(65552, 128); }},
          {"group_by/65552 ids in 1000 groups", [] { return group_by(65552, 1000); }},
          {"group_by/300000 ids in 128 groups", [] { return group_by(300000, 128); }},
          {"group_by/300000 ids in 3000 groups", [] { return group_by(300000, 3000); }},
          {"group_by/10^6 ids in 128 groups", [] { return group_by(1000000, 128); }},
          {"group_by/10^6 ids in 2000 groups", [] { return group_by(1000000, 2000); }},
          {"group_by/2^21 ids in 128 groups", [] { return group_by(1 << 21, 128); }},
          {"group_by/2^27 ids in 128 groups", [] { return group_by(n / 2, 128); }},
          {"group_by/2^27 ids in a million groups", [] { return group_by(n / 2, 1000000); }},
      });
}

}  // namespace bench
