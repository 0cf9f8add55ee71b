// A device with a context, and one check for each verb that runs it and compares every bit.
#pragma once

#include <gtest/gtest.h>

#include "answers.hpp"
#include "rig.hpp"

// From the command line.
struct suite_settings {
  up::webgpu::context_options options;
  std::uint32_t subgroup_size = 0;
};
extern suite_settings settings;

::testing::AssertionResult same_bytes(const void* got, std::size_t got_count, const void* expected,
                                      std::size_t expected_count, std::size_t item_bytes);

template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& expected) {
  return same_bytes(got.data(), got.size(), expected.data(), expected.size(), sizeof(T));
}

inline void expect_error(const std::function<void()>& call, std::initializer_list<const char*> pieces,
                         up::error_kind kind = up::error_kind::bad_argument) {
  try {
    call();
    ADD_FAILURE() << "nothing was thrown in place of: " << *pieces.begin();
  } catch (const up::error& fault) {
    const std::string message = fault.what();
    EXPECT_EQ(fault.kind(), kind) << message;
    for (const char* piece : pieces)
      EXPECT_NE(message.find(piece), std::string::npos) << message << "\nlacks: " << piece;
  }
}

class station {
 public:
  station(const rig& on, const up::webgpu::context_options& options)
      : device(on), gpu(on.device(), options) {}

  const rig& device;
  up::webgpu::context gpu;

  void submit(const std::function<void()>& calls) {
    device.submit([&](WGPUCommandEncoder encoder) {
      gpu.record_into(encoder);
      calls();
    });
  }

  std::uint32_t fallbacks() const {
    std::uint32_t count = 0;
    device.read(gpu.fallback_counter(), &count, sizeof count);
    return count;
  }

  // Outputs are longer than they need be, to show a write past the end.
  template <class T>
  stored<T> output(std::size_t size) const {
    return device.upload(std::vector<T>(size + margin, untouched));
  }

  template <class T>
  void expect_output(const char* name, const stored<T>& out, std::vector<T> expected) const {
    expected.resize(out.size, untouched);
    EXPECT_TRUE(same_bits(device.download(out), expected)) << name << " with room for " << out.size - margin;
  }

  // `on_host` does what `op` does. `empty` is the result of no items, and the init if `has_init`.
  template <class T, class Op, class HostOp>
  void check_scans(const std::vector<T>& items, const Op& op, const HostOp& on_host, T empty, bool has_init) {
    const auto n = items.size();
    const auto in = device.upload(items);
    const auto inclusive = output<T>(n);
    const auto exclusive = output<T>(n);
    submit([&] {
      with_init(op, empty, has_init, [&](auto... init) {
        up::inclusive_scan(gpu, in, inclusive, n, op, init...);
        up::exclusive_scan(gpu, in, exclusive, n, op, init...);
      });
    });
    const auto expected = reference::inclusive_scan(items, on_host, init_if(has_init, empty));
    expect_output("inclusive_scan", inclusive, expected);
    expect_output("exclusive_scan", exclusive, reference::shifted(expected, empty));
  }

  template <class T, class Op, class HostOp>
  void check_reduce(const std::vector<T>& items, const Op& op, const HostOp& on_host, T empty,
                    bool has_init) {
    SCOPED_TRACE("n = " + std::to_string(items.size()));
    const auto in = device.upload(items);
    const auto total = output<T>(1);
    submit([&] {
      with_init(op, empty, has_init,
                [&](auto... init) { up::reduce(gpu, in, total, items.size(), op, init...); });
    });
    const auto running = reference::inclusive_scan(items, on_host, init_if(has_init, empty));
    expect_output("reduce", total, {items.empty() ? empty : running.back()});
  }

  template <class T, class Op, class HostOp>
  void check_segments(const std::vector<T>& items, const words& heads, const Op& op, const HostOp& on_host,
                      T empty, bool has_init) {
    const auto n = items.size();
    const auto in = device.upload(items);
    const auto flags = device.upload(heads);
    const auto inclusive = output<T>(n);
    const auto exclusive = output<T>(n);
    submit([&] {
      with_init(op, empty, has_init, [&](auto... init) {
        up::inclusive_scan(gpu, in, inclusive, up::by_flags(flags, n), op, init...);
        up::exclusive_scan(gpu, in, exclusive, up::by_flags(flags, n), op, init...);
      });
    });
    auto expected = reference::segmented_scan(items, heads, on_host, init_if(has_init, empty));
    expect_output("segmented inclusive_scan", inclusive, expected);
    expected = reference::shifted(expected, empty);
    for (std::size_t i = 0; i < n; ++i)
      if (heads[i] != 0) expected[i] = empty;
    expect_output("segmented exclusive_scan", exclusive, expected);
  }

  template <class T>
  void check_select(const std::vector<T>& items, const words& flags) {
    const auto in = device.upload(items);
    const auto marks = device.upload(flags);
    const auto out = output<T>(items.size());
    const auto count = output<std::uint32_t>(1);
    submit([&] { up::select_flagged(gpu, in, marks, out, count, items.size()); });
    const auto expected = reference::flagged_items(items, flags);
    expect_output("select_flagged", out, expected);
    expect_output("count", count, {static_cast<std::uint32_t>(expected.size())});
  }

  template <class Key>
  void check_sort(const std::vector<Key>& keys, up::sort_order order = up::ascending) {
    const auto in = device.upload(keys);
    const auto out = output<Key>(keys.size());
    submit([&] { up::sort(gpu, in, out, keys.size(), order); });
    expect_output("sort", out, reference::gathered(keys, reference::sorted_places(keys, order)));
  }

  template <class Key>
  void check_sort_pairs(const std::vector<Key>& keys, up::sort_order order = up::ascending) {
    const auto n = keys.size();
    const auto values = random_items<std::uint32_t>(static_cast<std::int64_t>(n), 77);
    const auto keys_in = device.upload(keys);
    const auto values_in = device.upload(values);
    const auto keys_out = output<Key>(n);
    const auto values_out = output<std::uint32_t>(n);
    submit([&] { up::sort_pairs(gpu, keys_in, values_in, keys_out, values_out, n, order); });
    const words places = reference::sorted_places(keys, order);
    expect_output("keys_out", keys_out, reference::gathered(keys, places));
    expect_output("values_out", values_out, reference::gathered(values, places));
  }

 private:
  static constexpr std::size_t margin = 5;
  static constexpr int untouched = 0x5eed;

  template <class T>
  static std::optional<T> init_if(bool has_init, T init) {
    return has_init ? std::optional<T>(init) : std::nullopt;
  }

  template <class Op, class T, class Calls>
  static void with_init(const Op& /*op*/, T init, bool has_init, const Calls& calls) {
    if constexpr (!std::is_same_v<Op, up::webgpu::wgsl>) {
      if (!has_init) return calls();
    }
    calls(init);
  }
};

// Shared by the tests, so that each kernel is compiled once.
station& usual();

// Sizes around the ends of vectors, bindings and tiles, and then seeded random ones.
std::vector<std::int64_t> telling_sizes();

// Enough for several levels of the look-back's tree, where the adapter is fast enough for that.
std::int64_t many_items();

// Two 16-bit halves stand for h -> a * h + b. Composing them does not commute.
inline const up::webgpu::wgsl compose_in_wgsl{R"(
  fn scale_of(x: T) -> T { return x >> 16u; }
  fn op(earlier: T, later: T) -> T {
    return ((scale_of(earlier) * scale_of(later)) << 16u) | ((earlier * scale_of(later) + later) & 0xffffu);
  })"};

inline std::uint32_t compose_on_host(std::uint32_t earlier, std::uint32_t later) {
  const auto both =
      compose{}(step<std::uint32_t>(earlier >> 16, earlier), step<std::uint32_t>(later >> 16, later));
  return both.a << 16 | (both.b & 0xffff);
}

// Odd scales, so that no product vanishes and hides what came before it.
inline words random_packed_steps(std::int64_t n, std::uint64_t seed) {
  words steps = random_items<std::uint32_t>(n, seed);
  for (std::uint32_t& one : steps) one |= 1U << 16;
  return steps;
}
