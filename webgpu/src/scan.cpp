// The verbs that run on the tile engine: scans, reduce and select.
#include <algorithm>

#include "plan.hpp"

namespace upsweep::webgpu::detail {
namespace {

struct tile_kernel {
  const char* entry_point;
  const char* file;
  item_type type;
  const scan_operator& op;
  bool is_segmented;

  bool has_exponent() const { return op.kind == operator_kind::float_product; }
  bool has_tags() const { return is_segmented || has_exponent(); }
};

struct tile_job {
  bool is_exclusive;
  bool has_init;
  std::uint32_t init_bits;
};

// A cell has two words. The rest keep its neighbours' writes out of its way.
constexpr std::uint32_t cell_words = 8;

// Tags double what a tile keeps in workgroup memory.
std::uint32_t vectors_per_thread(const device& gpu, const tile_kernel& wanted) {
  return gpu.options.scan_items_per_thread / (wanted.has_tags() ? 8 : 4);
}

std::uint32_t items_per_tile(const device& gpu, const tile_kernel& wanted) {
  return 4 * vectors_per_thread(gpu, wanted) * gpu.threads();
}

std::uint32_t items_before_last_tile(const plan& call, const tile_kernel& wanted) {
  const std::uint32_t tile_items = items_per_tile(call.gpu(), wanted);
  return (std::max(call.items(), 1U) - 1) / tile_items * tile_items;
}

// The operator comes first, so that an error in it has the user's line numbers.
std::string declarations_of(const tile_kernel& wanted) {
  constexpr const char* type_names[] = {"u32", "i32", "f32"};
  return wanted.op.source + "\nalias T = " + type_names[static_cast<int>(wanted.type)] + ";\n";
}

void run_tiles(plan& call, const tile_kernel& wanted, const tile_job& job, range in, range flags,
               const range& first_output, const range& second_output) {
  const device& gpu = call.gpu();
  const std::uint32_t vectors = vectors_per_thread(gpu, wanted);
  const std::uint32_t tile_items = items_per_tile(gpu, wanted);
  const std::uint32_t tiles = divide_up(std::max(call.items(), 1U), tile_items);

  // Each warp reads one level of the look-back's tree.
  std::uint64_t most_items = tile_items;
  for (std::uint32_t level = 0; level < warps_per_workgroup; ++level) most_items *= gpu.options.lanes;
  if (call.items() > most_items) {
    call.reject("n is " + std::to_string(call.items()) + ", but warps of " +
                std::to_string(gpu.options.lanes) + " lanes reach only " + std::to_string(most_items) +
                " items");
  }

  const std::uint32_t slots = (2 * 32 + 33 * vectors) * gpu.threads() / 32;
  gpu.require_workgroup_memory(call.verb(), "scan_items_per_thread", wanted.has_tags() ? 2 * slots : slots);

  const std::string declarations = declarations_of(wanted);
  const std::string items = wanted.has_exponent() ? "scan/float_products.wgsl" : "scan/plain_items.wgsl";
  const auto source = [&] {
    return declarations + gpu.common_source()
                              .number("VECTORS", vectors)
                              .number("CELL_WORDS", cell_words)
                              .flag("SEGMENTED", wanted.is_segmented)
                              .files({"scan/float_extremes.wgsl", items, "scan/tree.wgsl",
                                      "scan/look_back.wgsl", "scan/tile.wgsl", wanted.file})
                              .text();
  };
  const kernel_recipe recipe{wanted.entry_point,
                             4,
                             2,
                             (wanted.is_segmented ? "segmented " : "flat ") + items + declarations,
                             source,
                             wanted.op.kind == operator_kind::users_own};

  call.use_cells(2 * tiles * cell_words, 2 * tiles * cell_words);
  in = call.unshared(in, {first_output, second_output}, scratch_use::first_copy);
  flags = call.unshared(flags, {first_output, second_output}, scratch_use::second_copy);
  const std::uint64_t whole = items_before_last_tile(call, wanted);
  call.add(
      recipe, tiles, {job.is_exclusive, job.has_init, job.init_bits},
      {in.first(whole), in, flags.first(std::min(whole, flags.words)), flags, first_output, second_output});
  call.record();
}

}  // namespace

void record(const char* verb, context& gpu, const scan_call& given) {
  plan call(verb, gpu, given.n);
  const bool reduces = given.kind == scan_kind::reduce;
  const range in = call.check(given.items.in, call.items());
  const range out = call.check(given.items.out, reduces ? 1 : call.items());
  const range heads = given.heads ? call.check(*given.heads, call.items()) : range{};
  call.require_apart(out, {heads, reduces ? in : range{}});
  call.require_same_or_apart(out, in);
  if (out.words == 0) return;

  const tile_kernel wanted{reduces ? "reduce" : "scan", "scan/scan.wgsl", given.type, given.op,
                           given.heads.has_value()};
  const std::uint32_t whole = reduces ? 0 : items_before_last_tile(call, wanted);
  run_tiles(call, wanted, {given.kind == scan_kind::exclusive, given.has_init, given.init_bits}, in, heads,
            out.first(whole), out.from(whole));
}

void record(const char* verb, context& gpu, const select_call& given) {
  plan call(verb, gpu, given.n);
  const range in = call.check(given.items.in, call.items());
  const range flags = call.check(given.flags, call.items());
  const range out = call.check(given.items.out, call.items());
  const range count = call.check(given.count, 1);
  call.require_same_or_apart(out, in);
  call.require_apart(out, {flags});
  call.require_apart(count, {in, flags, out});

  run_tiles(call,
            {"select_flagged", "scan/select.wgsl", item_type::u32, operator_of<std::uint32_t>(plus{}), false},
            {true, true, 0}, in, flags, out, count);
}

}  // namespace upsweep::webgpu::detail
