// The promised order of operations, over one value for each thread.
// A thread's "node" is the balanced-tree total of the largest aligned block of threads that it ends.

// The total of a run of items: its bits, and a tag of 30 bits. The lowest says whether a segment starts in
// the run. The rest belong to the file that makes and combines parts: plain_items or float_products.
alias Part = vec2<u32>;

const HEAD_BIT = 1u;
const HAS_TAGS = SEGMENTED || HAS_EXPONENT;

// With no identity to stand for it, "no items yet" needs a flag.
struct Prefix {
  part: Part,
  is_empty: bool,
}

// Where things lie in `parts`. The leaves have one spare slot for each 32, against bank conflicts.
const WARP_TOTALS = 0u;
const THREAD_NODES = WARP_TOTALS + WARPS;
const TILE_NODES = THREAD_NODES + UP_THREADS;
const LEAVES = TILE_NODES + UP_THREADS;
const SLOTS = LEAVES + TILE_VECTORS + TILE_VECTORS / 32u + 1u;
const_assert SLOTS <= (VECTORS + SCAN_SPARE_ROWS) * UP_THREADS;
const TAG_SLOTS = SLOTS * u32(HAS_TAGS);

var<workgroup> parts: array<u32, SLOTS + TAG_SLOTS>;

fn part_at(slot: u32) -> Part { return Part(parts[slot], select(0u, parts[TAG_SLOTS + slot], HAS_TAGS)); }

fn put_part(slot: u32, part: Part) {
  parts[slot] = part.x;
  if HAS_TAGS { parts[TAG_SLOTS + slot] = part.y; }
}

fn join(earlier: Part, later: Part) -> Part {
  let joined = combine_parts(earlier, later);
  if !SEGMENTED { return joined; }
  return select(joined | Part(0u, earlier.y & HEAD_BIT), later, (later.y & HEAD_BIT) != 0u);
}

fn extend(prefix: Prefix, block: Part) -> Prefix {
  return Prefix(select(join(prefix.part, block), block, prefix.is_empty), false);
}

fn node_in_warp(warp: up_warp, leaf: Part) -> Part {
  var node = leaf;
  for (var bit = 0u; bit < LANE_BITS; bit++) {  // unroll
    var sibling = Part(up_shuffle_xor(warp, node.x, 1u << bit), 0u);
    if HAS_TAGS { sibling.y = up_shuffle_xor(warp, node.y, 1u << bit); }
    node = select(node, join(sibling, node), (up_lane() + 1u) % (2u << bit) == 0u);
  }
  return node;
}

fn pair_of_warps(first: u32) -> Part {
  return join(part_at(WARP_TOTALS + first), part_at(WARP_TOTALS + first + 1u));
}

// The last thread's node is the total. A barrier must come between two calls.
fn node_in_workgroup(warp: up_warp, leaf: Part) -> Part {
  var node = node_in_warp(warp, leaf);
  let index = up_warp_index();
  let ends_warp = up_lane() == UP_LANES - 1u;
  if ends_warp { put_part(WARP_TOTALS + index, node); }
  workgroupBarrier();
  if ends_warp & (index % 2u == 1u) {
    node = join(part_at(WARP_TOTALS + index - 1u), node);
    if index % 4u == 3u { node = join(pair_of_warps(index - 3u), node); }
    if index == 7u { node = join(join(pair_of_warps(0u), pair_of_warps(2u)), node); }
  }
  return node;
}

// A thread's own tree, with leaves from index VECTORS on, and the children of i at 2i and 2i + 1.
alias ThreadTree = array<Part, 2u * VECTORS>;

fn sweep_up(tree: ptr<function, ThreadTree>) {
  for (var step = 1u; step < VECTORS; step++) {  // unroll
    let i = VECTORS - step;
    (*tree)[i] = join((*tree)[2u * i], (*tree)[2u * i + 1u]);
  }
}
