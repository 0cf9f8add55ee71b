// The promised order of operations, over one value for each thread.
// What comes before thread 13 (binary 1101) is one subtree for each set bit: of 8, 4 and 1 threads.

// The total of a run of items: its bits, and a tag of 30 bits. The lowest says whether a segment starts in
// the run. The rest belong to the file that makes and combines parts, such as plain_items.
alias Part = vec2<u32>;

const HEAD_BIT = 1u;
const HAS_TAGS = SEGMENTED || HAS_EXPONENT;

// With no identity to stand for it, "no items yet" needs a flag.
struct Prefix {
  part: Part,
  is_empty: bool,
}

// Where things lie in `parts`. There is an earlier subtree of tiles for each bit of a tile's index, and an earlier
// half for each leaf that an aligned binding may leave out.
const TAIL_LEAVES = WIDEST_ALIGNMENT / 32u;
const WARP_TOTALS = 0u;
const EARLIER_TILES = WARP_TOTALS + WARPS;
const TAIL_HALVES = EARLIER_TILES + WARPS * LANE_BITS;
const SLOTS = TAIL_HALVES + TAIL_LEAVES;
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

fn extend_if(is_set: bool, prefix: Prefix, subtree: Part) -> Prefix {
  return Prefix(select(prefix.part, extend(prefix, subtree).part, is_set), prefix.is_empty & !is_set);
}

fn part_from_lane(warp: up_warp, part: Part, lane: u32) -> Part {
  var other = Part(up_shuffle(warp, part.x, lane), 0u);
  if HAS_TAGS { other.y = up_shuffle(warp, part.y, lane); }
  return other;
}

fn ends_subtree(height: u32) -> bool { return (~up_rank() & ((1u << height) - 1u)) == 0u; }

struct Climb {
  total: Part,
  // The largest subtree that ends with this thread.
  ended: Part,
  // Those that the thread met in its warp, one at each step.
  siblings: array<Part, LANE_BITS>,
}

fn climb_warp(warp: up_warp, leaf: Part) -> Climb {
  var climb: Climb;
  climb.total = leaf;
  climb.ended = leaf;
  for (var bit = 0u; bit < LANE_BITS; bit++) {  // unroll
    let sibling = part_from_lane(warp, climb.total, up_lane() ^ (1u << bit));
    let is_later = (up_lane() & (1u << bit)) != 0u;
    climb.total = join(select(climb.total, sibling, is_later), select(sibling, climb.total, is_later));
    climb.ended = select(climb.ended, climb.total, ends_subtree(bit + 1u));
    climb.siblings[bit] = sibling;
  }
  return climb;
}

// A barrier must come between two calls.
fn climb_workgroup(warp: up_warp, leaf: Part) -> Climb {
  var climb = climb_warp(warp, leaf);
  if up_lane() == 0u { put_part(WARP_TOTALS + up_warp_index(), climb.total); }
  workgroupBarrier();
  var pairs: array<Part, 4>;
  for (var pair = 0u; pair < 4u; pair++) {  // unroll
    pairs[pair] = join(part_at(WARP_TOTALS + 2u * pair), part_at(WARP_TOTALS + 2u * pair + 1u));
  }
  let first_half = join(pairs[0], pairs[1]);
  climb.total = join(first_half, join(pairs[2], pairs[3]));
  climb.ended = select(climb.ended, select(pairs[0], pairs[2], up_warp_index() >= 4u), ends_subtree(LANE_BITS + 1u));
  climb.ended = select(climb.ended, first_half, ends_subtree(LANE_BITS + 2u));
  climb.ended = select(climb.ended, climb.total, ends_subtree(THREAD_BITS));
  return climb;
}
