// Runs the suite on the default adapter, with the context's options from the command line.
#include <CLI/CLI.hpp>

#include "suite.hpp"

suite_settings settings;

station& usual() {
  // Never destroyed, since a driver may be gone before static objects are.
  static auto* const shared = new station(*new rig(), settings.options);
  return *shared;
}

std::vector<std::int64_t> telling_sizes() {
  const std::int64_t threads = 8 * settings.options.lanes;
  std::vector<std::int64_t> sizes{0, 1, 2, 3, 4, 5, 33, 255, 256, 257};
  for (const std::int64_t per_thread : {12, 16, 24, 32, 64, 128})
    for (const std::int64_t past : {-1, 0, 1}) sizes.push_back(per_thread * threads + past);
  seeded_random random(threads);
  for (int i = 0; i < 6; ++i) sizes.push_back(random.size_below(usual().device.is_software ? 16 : 21));
  return sizes;
}

std::int64_t many_items() { return usual().device.is_software ? 150'001 : 9'000'011; }

static bool has_gpu() try { return !usual().device.is_software; } catch (const no_adapter&) {
  return false;
}

int main(int argc, char** argv) try {
  ::testing::InitGoogleTest(&argc, argv);
  CLI::App app("Tests upsweep::webgpu");
  settings.options.lanes = 32;
  app.add_flag("--emulate", settings.options.emulate_subgroups, "Leave the adapter's subgroups unused");
  app.add_option("--lanes", settings.options.lanes, "The width of a warp");
  app.add_option("--scan-tile", settings.options.scan_items_per_thread, "Items per thread in a scan");
  app.add_option("--sort-tile", settings.options.sort_keys_per_thread, "Keys per thread in a sort");
  app.add_option("--subgroup-size", settings.subgroup_size,
                 "Fail unless the adapter has subgroups of this size");
  bool wants_gpu = false;
  app.add_flag("--gpu", wants_gpu, "Exit with 77 unless the adapter is hardware");
  CLI11_PARSE(app, argc, argv);
  if (wants_gpu && !has_gpu()) {
    std::puts("Skipped, because there is no GPU that WebGPU can use.");
    return 77;
  }
  std::printf("%s: warps of %d, %s\n", usual().device.adapter_name.c_str(), settings.options.lanes,
              usual().gpu.uses_subgroups() ? "native" : "emulated");
  return RUN_ALL_TESTS();
} catch (const std::exception& fault) {
  std::fprintf(stderr, "%s\n", fault.what());
  return 1;
}
