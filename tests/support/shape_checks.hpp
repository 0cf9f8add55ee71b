// Scans over shapes, against the reference run on each line or on the flagged array.
#pragma once

#include <algorithm>
#include <utility>

#include "suite.hpp"

template <class T>
struct expected_scan {
  std::vector<T> inclusive;
  std::vector<T> exclusive;
  std::vector<T> totals;
};

struct extents {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;

  std::int64_t items() const { return outer * length * inner; }
  std::string name() const {
    return std::to_string(outer) + " x " + std::to_string(length) + " x " + std::to_string(inner);
  }
};

// `nothing` is the result over no item.
template <class T, class Op>
expected_scan<T> scan_of_axis(const std::vector<T>& items, extents shape, bool reversed, const Op& op,
                              const typename reference::optional_of<T>::type& init, const T& nothing) {
  expected_scan<T> expected{items, items, {}};
  for (std::int64_t line = 0; line < shape.outer * shape.inner; ++line) {
    const auto position = [&](std::int64_t j) {
      return (line / shape.inner * shape.length + (reversed ? shape.length - 1 - j : j)) * shape.inner +
             line % shape.inner;
    };
    const auto results = reference::inclusive_scan(
        tabulate(shape.length, [&](auto j) { return items[position(j)]; }), op, init);
    for (std::int64_t j = 0; j < shape.length; ++j) {
      expected.inclusive[position(j)] = results[j];
      expected.exclusive[position(j)] = j == 0 ? nothing : results[j - 1];
    }
    expected.totals.push_back(results.empty() ? nothing : results.back());
  }
  return expected;
}

// Each segment alone, with rows of `inner` items.
template <class T, class Op>
expected_scan<T> scan_of_segments(const std::vector<T>& items, const std::vector<std::int64_t>& offsets,
                                  bool reversed, const Op& op,
                                  const typename reference::optional_of<T>::type& init, const T& nothing,
                                  std::int64_t inner = 1) {
  expected_scan<T> all;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    const extents shape{1, offsets[s + 1] - offsets[s], inner};
    const auto alone = scan_of_axis(reference::part(items, offsets[s] * inner, shape.items()), shape,
                                    reversed, op, init, nothing);
    all.inclusive.insert(all.inclusive.end(), alone.inclusive.begin(), alone.inclusive.end());
    all.exclusive.insert(all.exclusive.end(), alone.exclusive.begin(), alone.exclusive.end());
    all.totals.insert(all.totals.end(), alone.totals.begin(), alone.totals.end());
  }
  return all;
}

// Segments in the flat array's tree, as flags and keys give them.
template <class T, class Op>
expected_scan<T> scan_of_flagged(const std::vector<T>& items, const std::vector<std::int64_t>& offsets,
                                 bool reversed, const Op& op,
                                 const typename reference::optional_of<T>::type& init, const T& nothing) {
  using marked = std::pair<bool, T>;
  const auto n = static_cast<std::int64_t>(items.size());
  const auto turn = [&](std::int64_t i) { return reversed ? n - 1 - i : i; };
  auto row = tabulate(n, [&](auto i) { return marked{false, items[turn(i)]}; });
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    if (offsets[s] == offsets[s + 1]) continue;
    marked& head = row[reversed ? n - offsets[s + 1] : offsets[s]];
    head = {true, init ? reference::combine<T>(op, *init, head.second) : head.second};
  }
  const auto results = reference::inclusive_scan(row, [&](const marked& a, const marked& b) {
    return b.first ? b : marked{a.first, reference::combine<T>(op, a.second, b.second)};
  });

  expected_scan<T> expected{items, items, {}};
  for (std::int64_t i = 0; i < n; ++i) {
    expected.inclusive[turn(i)] = results[i].second;
    expected.exclusive[turn(i)] = row[i].first ? nothing : results[i - 1].second;
  }
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s)
    expected.totals.push_back(offsets[s] == offsets[s + 1]
                                  ? nothing
                                  : expected.inclusive[reversed ? offsets[s] : offsets[s + 1] - 1]);
  return expected;
}

// Every size of extent as often as any other, and at most 2^log2_items in all.
inline extents random_extents(seeded_random& random, int log2_items) {
  while (true) {
    const extents shape{random.size_below(log2_items), random.size_below(log2_items),
                        random.size_below(log2_items)};
    const auto at_least_one = [](std::int64_t x) { return static_cast<double>(x == 0 ? 1 : x); };
    const double size = at_least_one(shape.outer) * at_least_one(shape.length) * at_least_one(shape.inner);
    if (size <= 1 << log2_items && (shape.items() > 0 || random.below(8) == 0)) return shape;
  }
}

// Runs of tiny, empty and long segments.
inline std::vector<std::int64_t> random_offsets(seeded_random& random, std::int64_t n,
                                                int log2_longest = 13) {
  std::vector<std::int64_t> offsets{0};
  do {
    const std::int64_t longest = random.below(4) == 0 ? 0 : random.size_below(log2_longest);
    for (std::int64_t left = 1 + random.size_below(longest < 8 ? 9 : 2); left > 0; --left)
      offsets.push_back(std::min(n, offsets.back() + random.below(longest + 1)));
  } while (offsets.back() < n);
  return offsets;
}

// The log of a size that spans several tiles of the executor.
template <class Who>
constexpr int log2_of_plenty() {
  return on_simulator ? (std::is_same_v<std::decay_t<Who>, tiny_executor> ? 12 : 15) : on_gpu ? 22 : 19;
}
