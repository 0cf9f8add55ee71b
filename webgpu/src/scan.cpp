// The verbs that run on the tile engine: scans, reduce and select.
#include <algorithm>

#include "plan.hpp"

namespace upsweep::webgpu::detail {
namespace {

struct tile_kernel {
  const char* file;
  std::uint32_t best_items;
  item_type type;
  scan_operator op;
  bool is_segmented;

  bool has_exponent() const { return type == item_type::f32 && op.built_in == "times"; }
};

std::uint32_t vectors_per_thread(const plan& call, const tile_kernel& wanted) {
  const auto rows = [](std::uint32_t items) { return items / 8 + constant("SCAN_SPARE_ROWS"); };
  std::uint32_t items = call.gpu().options.scan_items_per_thread;
  if (items == 0) {
    items = wanted.best_items;
    while (items > constant("SCAN_LEAST_ITEMS") && !call.gpu().has_workgroup_memory(rows(items))) items /= 2;
  }
  call.gpu().require_workgroup_memory(call.verb(), "scan_items_per_thread", rows(items));
  // Tags double what a tile keeps.
  return items / 4 / (wanted.is_segmented || wanted.has_exponent() ? 2 : 1);
}

class tile_engine {
 public:
  tile_engine(plan& call, tile_kernel wanted)
      : call_(call),
        wanted_(std::move(wanted)),
        vectors_(vectors_per_thread(call, wanted_)),
        shape_(call.tiles_of(4 * vectors_ * call.gpu().threads())) {
    // Each warp reads one level of the look-back's tree.
    const int lanes = call.gpu().options.lanes;
    const std::uint64_t most_items = std::uint64_t{shape_.tile_items}
                                     << constant("WARPS") * exponent_of(lanes);
    if (call.items() > most_items) {
      call.reject("n is " + std::to_string(call.items()) + ", but warps of " + std::to_string(lanes) +
                  " lanes reach only " + std::to_string(most_items) + " items");
    }
    const std::uint32_t state_words = 2 * shape_.tiles * constant("STATE_WORDS");
    call.use_tile_states(state_words, state_words);
  }

  // The rest of an output has a binding of its own, which must be aligned.
  std::uint32_t items_in_vectors() const {
    const std::uint32_t aligned = constant("WIDEST_ALIGNMENT") / 4;
    return (std::max(call_.items(), 1U) - 1) / aligned * aligned;
  }

  // `bound` has the kernel's outputs. With no `in`, it reads its items from them.
  void add(const char* entry_point, job_fields job, std::optional<range> in, range flags,
           bound_ranges bound) const {
    range items = in.value_or(range{});
    for (const auto& [name, out] : bound) {
      items = call_.unshared(items, {out}, scratch_use::first_copy);
      flags = call_.unshared(flags, {out}, scratch_use::second_copy);
    }
    job["bound_vectors"] = items_in_vectors() / 4;
    bound.insert({{"item_vectors", items.first(items_in_vectors())},
                  {"item_words", items},
                  {"flag_vectors", flags.first(items_in_vectors())},
                  {"flag_words", flags}});
    call_.add(recipe_for(entry_point, !in), shape_, std::move(job), std::move(bound));
  }

 private:
  kernel_recipe recipe_for(const char* entry_point, bool is_in_place) const {
    constexpr const char* type_names[] = {"u32", "i32", "f32"};
    std::string source = std::string("alias T = ") + type_names[static_cast<int>(wanted_.type)] + ";\n" +
                         flag("FLOAT_ITEMS", wanted_.type == item_type::f32) + number("VECTORS", vectors_) +
                         number("LEAVES", vectors_ / 2) + flag("SEGMENTED", wanted_.is_segmented) +
                         flag("IN_PLACE", is_in_place) + include(wanted_.file);
    if (wanted_.has_exponent()) return {entry_point, source + include("scan/float_products.wgsl")};
    const bool is_minimum = wanted_.op.built_in == "minimum";
    if (wanted_.type == item_type::f32 && (is_minimum || wanted_.op.built_in == "maximum"))
      return {entry_point, source + flag("IS_MINIMUM", is_minimum) + include("scan/float_extremes.wgsl")};
    source += include("scan/plain_items.wgsl");
    if (wanted_.op.built_in.empty()) return {entry_point, source, wanted_.op.source + "\n"};
    source.append("fn op(a: T, b: T) -> T { return up_").append(wanted_.op.built_in).append("(a, b); }\n");
    return {entry_point, source};
  }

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
      call, {"scan/scan.wgsl", constant("SCAN_BEST_ITEMS"), given.type, given.op, given.heads.has_value()});
  const job_fields job{{"is_exclusive", given.kind == scan_kind::exclusive},
                       {"has_init", given.has_init},
                       {"init", given.init_bits}};
  const bool is_in_place = out.buffer == in.buffer && out.offset == in.offset;
  if (reduces || is_in_place) {
    const range total = reduces ? call.result_for(out) : call.scratch(scratch_use::result, 1);
    engine.add("reduce", job, in, heads, {{"out_tail", total}});
  }
  if (!reduces) {
    const std::uint32_t whole = engine.items_in_vectors();
    engine.add("scan", job, is_in_place ? std::nullopt : std::optional(in), heads,
               {{"out_vectors", out.first(whole)}, {"out_tail", out.from(whole)}});
  }
  call.record();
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

  const tile_engine engine(call, {"scan/select.wgsl", constant("SELECT_BEST_ITEMS"), item_type::u32,
                                  operator_of<std::uint32_t>(plus{}), false});
  engine.add("select_flagged", {{"has_init", true}}, in, flags,
             {{"kept_items", out}, {"kept_count", call.result_for(count)}});
  call.record();
}

}  // namespace upsweep::webgpu::detail
