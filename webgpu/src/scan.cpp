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

  bool has_exponent() const { return type == item_type::f32 && op.built_in == "times"; }
  // Tags double what a tile keeps.
  std::uint32_t words_per_item() const { return is_segmented || has_exponent() ? 2 : 1; }
};

std::uint32_t vectors_per_thread(const plan& call, const tile_kernel& wanted) {
  const auto vectors_for = [&](std::uint32_t items) { return items / 4 / wanted.words_per_item(); };
  const auto rows_for = [&](std::uint32_t items) {
    return (vectors_for(items) + constant("SCAN_SPARE_ROWS")) * wanted.words_per_item();
  };
  std::uint32_t items = call.gpu().options.scan_items_per_thread;
  if (items == 0) {
    items = constant("SCAN_BEST_ITEMS");
    while (items > constant("SCAN_LEAST_ITEMS") && !call.gpu().has_workgroup_memory(rows_for(items)))
      items /= 2;
  }
  call.gpu().require_workgroup_memory(call.verb(), "scan_items_per_thread", rows_for(items));
  return vectors_for(items);
}

kernel_recipe recipe_for(const tile_kernel& wanted, std::uint32_t vectors) {
  constexpr const char* type_names[] = {"u32", "i32", "f32"};
  std::string source = std::string("alias T = ") + type_names[static_cast<int>(wanted.type)] + ";\n" +
                       flag("FLOAT_ITEMS", wanted.type == item_type::f32) + number("VECTORS", vectors) +
                       flag("SEGMENTED", wanted.is_segmented) + include(wanted.file);
  if (wanted.has_exponent()) return {wanted.entry_point, source + include("scan/float_products.wgsl")};
  source += include("scan/plain_items.wgsl");
  if (wanted.op.built_in.empty()) return {wanted.entry_point, source, wanted.op.source + "\n"};
  return {
      wanted.entry_point,
      source.append("fn op(a: T, b: T) -> T { return up_").append(wanted.op.built_in).append("(a, b); }\n")};
}

class tile_engine {
 public:
  tile_engine(plan& call, const tile_kernel& wanted)
      : call_(call),
        wanted_(wanted),
        vectors_(vectors_per_thread(call, wanted)),
        shape_(call.tiles_of(4 * vectors_ * call.gpu().threads())) {
    // Each warp reads one level of the look-back's tree.
    const int lanes = call.gpu().options.lanes;
    const std::uint64_t most_items = std::uint64_t{shape_.tile_items}
                                     << constant("WARPS") * exponent_of(lanes);
    if (call.items() > most_items) {
      call.reject("n is " + std::to_string(call.items()) + ", but warps of " + std::to_string(lanes) +
                  " lanes reach only " + std::to_string(most_items) + " items");
    }
  }

  std::uint32_t items_before_last_tile() const { return (shape_.tiles - 1) * shape_.tile_items; }

  // `bound` has the kernel's outputs.
  void run(job_fields job, range in, range flags, bound_ranges bound) const {
    const std::uint64_t state_words = std::uint64_t{2} * shape_.tiles * constant("STATE_WORDS");
    call_.use_tile_states(state_words, state_words);
    for (const auto& [name, out] : bound) {
      in = call_.unshared(in, {out}, scratch_use::first_copy);
      flags = call_.unshared(flags, {out}, scratch_use::second_copy);
    }
    const std::uint64_t whole = items_before_last_tile();
    job["tail_tile"] = shape_.tiles - 1;
    bound.insert({{"item_vectors", in.first(whole)},
                  {"item_words", in},
                  {"flag_vectors", flags.first(std::min(whole, flags.words))},
                  {"flag_words", flags}});
    call_.add(recipe_for(wanted_, vectors_), shape_, std::move(job), std::move(bound));
    call_.record();
  }

 private:
  plan& call_;
  tile_kernel wanted_;
  std::uint32_t vectors_;
  grid shape_;
};

}  // namespace

void record(const char* verb, context& gpu, const scan_call& given) {
  plan call(verb, gpu, given.n);
  const bool reduces = given.kind == scan_kind::reduce;
  const range in = call.check(given.items.in, call.items());
  const range out = reduces ? call.check_word(given.items.out) : call.check(given.items.out, call.items());
  const range heads = given.heads ? call.check(*given.heads, call.items()) : range{};
  call.require_apart(out, {heads, reduces ? in : range{}});
  call.require_same_or_apart(out, in);
  if (out.words == 0) return;

  const tile_engine engine(
      call, {reduces ? "reduce" : "scan", "scan/scan.wgsl", given.type, given.op, given.heads.has_value()});
  const std::uint32_t whole = engine.items_before_last_tile();
  engine.run({{"is_exclusive", given.kind == scan_kind::exclusive},
              {"has_init", given.has_init},
              {"init", given.init_bits}},
             in, heads,
             reduces ? bound_ranges{{"out_tail", call.result_for(out)}}
                     : bound_ranges{{"out_vectors", out.first(whole)}, {"out_tail", out.from(whole)}});
}

void record(const char* verb, context& gpu, const select_call& given) {
  plan call(verb, gpu, given.n);
  const range in = call.check(given.items.in, call.items());
  const range flags = call.check(given.flags, call.items());
  const range out = call.check(given.items.out, call.items());
  const range count = call.check_word(given.count);
  call.require_same_or_apart(out, in);
  call.require_apart(out, {flags});
  call.require_apart(count, {in, flags, out});

  const scan_operator sum = operator_of<std::uint32_t>(plus{});
  tile_engine(call, {"select_flagged", "scan/select.wgsl", item_type::u32, sum, false})
      .run({{"has_init", true}}, in, flags, {{"kept_items", out}, {"kept_count", call.result_for(count)}});
}

}  // namespace upsweep::webgpu::detail
