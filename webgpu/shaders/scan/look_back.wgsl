// The promised order across tiles, with no wait that lacks a bound.
//
// A subtree of level k has UP_LANES^k tiles, and the last of them publishes its total in a tile state. A tile
// whose patience runs out makes a missing total itself: from the level below, or at level 0 from the input.
// Whoever makes a total gives it the same bits, so it does not matter who is first.

struct Subtree {
  level: u32,
  index: u32,
}

// In place of a subtree to total: the goal of reading all that comes before the tile, a level for each warp.
const ALL_LEVELS = 15u;

// A tile state has two words, and zero means that a word is missing. The first is the total xor RARE_BITS. The
// second has the tag, and says if the first is zero because the total is RARE_BITS. Polls slow the writes that
// they wait for, so without tags a reader asks for the second only now and then, and in its last poll.
const RARE_BITS = 0x7fd3a6c5u;
const PUBLISHED = 1u << 31u;
const IS_RARE = 1u << 30u;

// A tile has two places, and a subtree's state lies in the middle of its tiles' places.
fn first_word(subtree: Subtree) -> u32 {
  return (((2u * subtree.index + 1u) << (subtree.level * LANE_BITS)) - 1u) * STATE_WORDS;
}

fn publish(subtree: Subtree, total: Part) {
  let word = first_word(subtree);
  let is_rare = total.x == RARE_BITS;
  atomicStore(&tile_states[word], total.x ^ RARE_BITS);
  if HAS_TAGS | is_rare {
    atomicStore(&tile_states[word + 1u], PUBLISHED | select(0u, IS_RARE, is_rare) | total.y);
  }
}

struct Reading {
  total: Part,
  // Zero, or else a bid that names the subtree.
  missing: u32,
}

fn read_state(subtree: Subtree, patience: u32) -> Reading {
  let word = first_word(subtree);
  var words = vec2<u32>();
  var is_there = false;
  for (var polls_left = patience; ; polls_left--) {
    words.x = atomicLoad(&tile_states[word]);
    if HAS_TAGS | ((polls_left % 16u == 0u) & (polls_left < max(patience, 1u))) {
      words.y = atomicLoad(&tile_states[word + 1u]);
    }
    is_there = ((words.x | (words.y & IS_RARE)) != 0u) & (!HAS_TAGS | (words.y != 0u));
    if is_there | (polls_left == 0u) { break; }
  }
  let total = Part(words.x ^ RARE_BITS, select(0u, words.y % IS_RARE, HAS_TAGS));
  return Reading(total, select(((subtree.index + 1u) << 4u) | subtree.level, 0u, is_there));
}

fn ancestor(tile: u32, level: u32) -> Subtree {
  return Subtree(level, select(0u, tile >> (level * LANE_BITS), level * LANE_BITS < 32u));
}

// What this thread reads towards the goal: an earlier sibling of an ancestor, or in the first warp a child.
// A tile has the last child of its own ancestor already.
fn read_for(goal: Subtree, tile: u32, is_own_goal: bool, own_total: Part, patience: u32) -> Reading {
  var subtree = Subtree(goal.level - 1u, goal.index * UP_LANES + up_lane());
  var is_needed = up_rank() < UP_LANES - u32(is_own_goal);
  if goal.level == ALL_LEVELS {
    let own = ancestor(tile, up_warp_index());
    subtree = Subtree(own.level, own.index - own.index % UP_LANES + up_lane());
    is_needed = subtree.index < own.index;
  }
  if !is_needed { return Reading(own_total, 0u); }
  return read_state(subtree, patience);
}

const VECTOR_BITS = 4u;
const_assert VECTORS <= 1u << VECTOR_BITS;

// Slow, uncoalesced and light on registers, as suits a rare path.
fn total_from_input(warp: up_warp, tile: u32) -> Part {
  // As in a binary counter, each set bit of `v` has a subtree that waits for its sibling.
  var waiting: array<Part, VECTOR_BITS>;
  var total = Part();
  for (var v = 0u; v < VECTORS; v++) {
    total = total_of(load_quad(tile * TILE_VECTORS + up_rank() * VECTORS + v, false));
    let carries = countTrailingZeros(~v);
    for (var bit = 0u; bit < VECTOR_BITS; bit++) {  // unroll
      if bit < carries { total = join(waiting[bit], total); }
      if bit == carries { waiting[bit] = total; }
    }
  }
  return climb_workgroup(warp, total).total;
}

fn note_earlier_tiles(tile: u32, climb: Climb) {
  if up_lane() != ancestor(tile, up_warp_index()).index % UP_LANES { return; }
  for (var bit = 0u; bit < LANE_BITS; bit++) {  // unroll
    put_part(EARLIER_TILES + up_warp_index() * LANE_BITS + bit, climb.siblings[bit]);
  }
}

// Publishes the tile, and the subtrees that it ends. If it needs a prefix, fills in EARLIER_TILES.
// Returns whether it may have called `drop_spare_quads`.
fn look_back(warp: up_warp, tile: u32, tile_total: Part, needs_prefix: bool) -> bool {
  if up_rank() == 0u { publish(Subtree(0u, tile), tile_total); }
  let levels_ended = countTrailingZeros(~tile) / LANE_BITS;
  var levels_published = 0u;
  var own_total = tile_total;
  var patience = job.grid.patience;
  var missing = 0u;
  // A turn publishes a total that was missing, or moves down a level towards one, so the turns are finite.
  while (levels_published < levels_ended) | needs_prefix {
    var goal = ancestor(tile, select(ALL_LEVELS, levels_published + 1u, levels_published < levels_ended));
    let is_own_goal = missing == 0u;
    if !is_own_goal { goal = Subtree(missing % 16u, missing / 16u - 1u); }

    if goal.level == 0u {
      forget_rank(missing);
      note_fallback();
      let total = total_from_input(warp, goal.index);
      if up_rank() == 0u { publish(goal, total); }
      drop_spare_quads();
      missing = 0u;
    } else {
      let found = read_for(goal, tile, is_own_goal, own_total, patience);
      let climb = climb_warp(warp, found.total);
      // Later tiles wait for what is published here, so that comes before the vote.
      if goal.level == ALL_LEVELS {
        note_earlier_tiles(tile, climb);
      } else if up_all(warp, found.missing == 0u) & (up_rank() == 0u) {
        publish(goal, climb.total);
      }
      missing = workgroup_max(found.missing);
      if missing != 0u {
        patience = 0u;
        continue;
      }
      if goal.level == ALL_LEVELS { break; }
      if is_own_goal {
        own_total = climb.total;
        levels_published++;
        continue;
      }
    }
    // The next turn must find what this one published.
    storageBarrier();
  }
  return patience == 0u;
}
