// upsweep-webgpu-bench: each verb, native and emulated, beside two copies.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <future>

#include "../tests/answers.hpp"
#include "measure.hpp"

namespace {

using up::webgpu::context;
using up::webgpu::context_options;

struct request {
  std::int64_t items = (1 << 28) - 1001;
  std::int64_t keys = 1 << 24;
  // Zero leaves the choice to the library.
  int lanes = 0;
  std::vector<int> scan_tiles{0};
  std::vector<int> sort_tiles{0};
  std::uint32_t workgroup_bytes = ~0U;
};

struct bench_case {
  const char* name;
  std::int64_t n;
  // Those that it cannot help reading or writing.
  double words_per_item;
  bool is_sort;
  WGPUBuffer out;
  std::function<void(context&)> call;
};

class benchmark {
 public:
  explicit benchmark(request asked) : asked_(std::move(asked)) {}

  bool run() {
    // The host's loops take far longer than the device, so they run side by side.
    const std::int64_t n = asked_.items;
    const std::int64_t m = asked_.keys;
    const words keys = random_items<std::uint32_t>(m, 3);
    auto places = std::async([&] { return reference::sorted_places(keys, up::ascending); }).share();
    const auto depths =
        tabulate(m, [&](std::int64_t i) { return static_cast<float>(keys[i] >> 8) / (1 << 24); });
    auto sorted_depths = std::async(
        [&] { return reference::gathered(depths, reference::sorted_places(depths, up::ascending)); });
    const auto half = std::async([&] { return random_flags(n, 2, 2); }).share();
    const auto items = random_items<float>(n, 1);
    const auto sums = std::async([&] { return reference::inclusive_scan(items); }).share();
    auto kept = std::async([&] { return reference::flagged_items(items, half.get()); });
    auto segment_sums =
        std::async([&] { return reference::segmented_scan(items, half.get(), up::plus{}, std::nullopt); });

    const auto in = device_.upload(items);
    const auto flags = device_.upload(half.get());
    const auto out = device_.allocate<float>(n);
    const auto count = device_.allocate<std::uint32_t>(1);
    const auto keys_in = device_.upload(keys);
    const auto values_in =
        device_.upload(tabulate(m, [](std::int64_t i) { return static_cast<std::uint32_t>(i); }));
    const auto keys_out = device_.allocate<std::uint32_t>(m);
    const auto values_out = device_.allocate<std::uint32_t>(m);

    measure_copies(in.buffer, out.buffer);
    measure({"inclusive_scan f32", n, 2, false, out.buffer,
             [&](context& gpu) { up::inclusive_scan(gpu, in, out, n); }},
            sums.get());
    measure(
        {"sort u32", m, 2, true, keys_out.buffer, [&](context& gpu) { up::sort(gpu, keys_in, keys_out, m); }},
        reference::gathered(keys, places.get()));
    measure({"sort_pairs u32", m, 4, true, values_out.buffer,
             [&](context& gpu) { up::sort_pairs(gpu, keys_in, values_in, keys_out, values_out, m); }},
            places.get());
    const auto depths_in = device_.upload(depths);
    const up::webgpu::array<float> depths_out{keys_out.buffer};
    measure({"sort f32 in [0, 1)", m, 2, true, keys_out.buffer,
             [&](context& gpu) { up::sort(gpu, depths_in, depths_out, m); }},
            sorted_depths.get());
    const auto length = device_.upload(words{static_cast<std::uint32_t>(m)});
    measure({"sort u32, on_device", m, 2, true, keys_out.buffer,
             [&](context& gpu) { up::sort(gpu, keys_in, keys_out, up::on_device(length, m)); }},
            reference::gathered(keys, places.get()));
    measure({"reduce f32", n, 1, false, out.buffer, [&](context& gpu) { up::reduce(gpu, in, out, n); }},
            std::vector{sums.get().back()});
    measure({"select_flagged, half", n, 2.5, false, out.buffer,
             [&](context& gpu) { up::select_flagged(gpu, in, flags, out, count, n); }},
            kept.get());
    measure({"segmented scan f32", n, 3, false, out.buffer,
             [&](context& gpu) { up::inclusive_scan(gpu, in, out, up::by_flags(flags, n)); }},
            segment_sums.get());
    return is_all_right_;
  }

 private:
  void measure_copies(WGPUBuffer from, WGPUBuffer to) {
    const std::uint64_t bytes = wgpuBufferGetSize(from);
    std::printf("%s\n", device_.adapter_name.c_str());
    const auto rate_of = [&](const char* name, const recorder& copy) {
      const double micros = microseconds_per_call(device_, copy);
      const double bytes_per_microsecond = 2 * static_cast<double>(bytes) / micros;
      std::printf("%s: %.1f us, %.0f GB/s\n", name, micros, bytes_per_microsecond / 1000);
      return bytes_per_microsecond;
    };
    buffer_copy_rate_ = rate_of("buffer copy", [&](WGPUCommandEncoder encoder) {
      wgpuCommandEncoderCopyBufferToBuffer(encoder, from, 0, to, 0, bytes);
    });
    shader_copy_rate_ = rate_of("shader copy", copy_by_shader(device_, from, to));
    std::printf("%-22s %10s %-9s %9s %9s %4s %14s %14s %9s\n", "case", "items", "subgroups", "us",
                "G items/s", "tile", "of buffer copy", "of shader copy", "fallbacks");
  }

  template <class T>
  void measure(const bench_case& one, const std::vector<T>& answer) {
    const auto expected = device_.upload(answer);
    for (const int tile : one.is_sort ? asked_.sort_tiles : asked_.scan_tiles) {
      for (const bool emulates : {false, true}) {
        context_options options{emulates, asked_.lanes};
        (one.is_sort ? options.sort_keys_per_thread : options.scan_items_per_thread) = tile;
        context gpu(device_.device(), options);
        if (emulates || gpu.uses_subgroups()) measure_row(one, gpu, tile, expected.buffer);
      }
    }
  }

  void measure_row(const bench_case& one, context& gpu, int tile, WGPUBuffer expected) {
    device_.submit([&](WGPUCommandEncoder encoder) {
      wgpuCommandEncoderClearBuffer(encoder, one.out, 0, wgpuBufferGetSize(expected));
    });
    const double micros = microseconds_per_call(
        device_, [&](WGPUCommandEncoder encoder) { one.call(gpu.record_into(encoder)); });
    std::uint32_t fallbacks = 0;
    device_.read(gpu.fallback_counter(), &fallbacks, sizeof fallbacks);
    const bool is_right = count_differences(device_, one.out, expected) == 0;
    is_all_right_ = is_all_right_ && is_right;

    const double items_per_microsecond = static_cast<double>(one.n) / micros;
    const double rate = 4 * one.words_per_item * items_per_microsecond;
    std::printf("%-22s %10lld %-9s %9.1f %9.1f %4d %13.1f%% %13.1f%% %9u  %s\n", one.name,
                static_cast<long long>(one.n), gpu.uses_subgroups() ? "native" : "emulated", micros,
                items_per_microsecond / 1000, tile, 100 * rate / buffer_copy_rate_,
                100 * rate / shader_copy_rate_, fallbacks, is_right ? "right" : "WRONG");
    std::fflush(stdout);
  }

  request asked_;
  rig device_{[this](WGPULimits& limits) {
    limits.maxComputeWorkgroupStorageSize =
        std::min(limits.maxComputeWorkgroupStorageSize, asked_.workgroup_bytes);
  }};
  double buffer_copy_rate_ = 0;
  double shader_copy_rate_ = 0;
  bool is_all_right_ = true;
};

}  // namespace

int main(int argc, char** argv) try {
  request asked;
  CLI::App app("Times and checks upsweep::webgpu beside a buffer copy and a copying shader");
  app.add_option("--items", asked.items, "The size of the copies and the scans")
      ->check(CLI::Range(1024, 1 << 28));
  app.add_option("--keys", asked.keys, "The size of the sorts")->check(CLI::Range(1, 1 << 28));
  app.add_option("--lanes", asked.lanes, "The width of a warp");
  app.add_option("--scan-tiles", asked.scan_tiles, "Items per thread to try in scans");
  app.add_option("--sort-tiles", asked.sort_tiles, "Keys per thread to try in sorts");
  app.add_option("--workgroup-bytes", asked.workgroup_bytes,
                 "A lower limit on workgroup memory, such as 16384");
  CLI11_PARSE(app, argc, argv);
  return benchmark(asked).run() ? 0 : 1;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "upsweep-webgpu-bench: %s\n", fault.what());
  return 1;
}
