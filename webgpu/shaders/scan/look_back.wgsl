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

// A tile state is two words, each with half of the bits and half of the tag.
const PUBLISHED = 1u << 31u;

// A tile has two places, and a subtree's state lies in the middle of its tiles' places.
fn first_word(subtree: Subtree) -> u32 {
  return (((2u * subtree.index + 1u) << (subtree.level * LANE_BITS)) - 1u) * STATE_WORDS;
}

fn publish(subtree: Subtree, total: Part) {
  let word = first_word(subtree);
  atomicStore(&tile_states[word], PUBLISHED | ((total.y & 0x7fffu) << 16u) | (total.x & 0xffffu));
  atomicStore(&tile_states[word + 1u], PUBLISHED | ((total.y >> 15u) << 16u) | (total.x >> 16u));
}

struct Reading {
  total: Part,
  is_missing: bool,
}

fn read_state(subtree: Subtree, patience: u32) -> Reading {
  let word = first_word(subtree);
  var halves = vec2<u32>();
  var polls = 0u;
  loop {
    halves = vec2(atomicLoad(&tile_states[word]), atomicLoad(&tile_states[word + 1u]));
    if ((halves.x & halves.y) >= PUBLISHED) | (polls == patience) { break; }
    polls++;
  }
  let tag = ((halves.x >> 16u) & 0x7fffu) | (((halves.y >> 16u) & 0x7fffu) << 15u);
  let total = Part((halves.x & 0xffffu) | (halves.y << 16u), select(0u, tag, HAS_TAGS));
  return Reading(total, (halves.x & halves.y) < PUBLISHED);
}

fn ancestor(tile: u32, level: u32) -> Subtree {
  return Subtree(level, select(0u, tile >> (level * LANE_BITS), level * LANE_BITS < 32u));
}

// What this thread reads towards the goal: a child of the subtree, or an earlier sibling of an ancestor.
fn read_for(goal: Subtree, tile: u32, patience: u32) -> vec3<u32> {
  var subtree = Subtree(goal.level - 1u, goal.index * UP_LANES + up_lane());
  var is_needed = up_warp_index() == 0u;
  if goal.level == ALL_LEVELS {
    let own = ancestor(tile, up_warp_index());
    subtree = Subtree(own.level, own.index - own.index % UP_LANES + up_lane());
    is_needed = subtree.index < own.index;
  }
  if !is_needed { return vec3<u32>(); }
  let reading = read_state(subtree, patience);
  return vec3(reading.total, select(0u, ((subtree.index + 1u) << 4u) | subtree.level, reading.is_missing));
}

// Slow, uncoalesced and light on registers, as suits a rare path. The last thread gets the total.
fn total_from_input(warp: up_warp, tile: u32) -> Part {
  var tree: ThreadTree;
  for (var v = 0u; v < VECTORS; v++) {
    tree[VECTORS + v] = total_of(load_quad(tile * TILE_VECTORS + up_rank() * VECTORS + v, true));
  }
  sweep_up(&tree);
  return node_in_workgroup(warp, tree[1]);
}

// Publishes the subtrees that the tile ends. If it needs a prefix, returns a node among the earlier
// siblings at this warp's level.
fn look_back(warp: up_warp, tile: u32, needs_prefix: bool) -> Part {
  let levels_ended = countTrailingZeros(~tile) / LANE_BITS;
  var levels_published = 0u;
  var patience = job.grid.patience;
  var missing = 0u;
  var node = Part();
  // A turn publishes a total that was missing, or moves down a level towards one, so the turns are finite.
  while (levels_published < levels_ended) | needs_prefix {
    var goal = ancestor(tile, select(ALL_LEVELS, levels_published + 1u, levels_published < levels_ended));
    let is_own_goal = missing == 0u;
    if !is_own_goal { goal = Subtree(missing % 16u, missing / 16u - 1u); }

    if goal.level == 0u {
      note_fallback();
      node = total_from_input(warp, goal.index);
      missing = 0u;
    } else {
      let found = read_for(goal, tile, patience);
      missing = workgroup_max(found.z);
      if missing != 0u {
        patience = 0u;
        continue;
      }
      node = node_in_warp(warp, found.xy);
      if goal.level == ALL_LEVELS { break; }
    }
    if up_rank() == select(UP_LANES, UP_THREADS, goal.level == 0u) - 1u { publish(goal, node); }
    levels_published += u32(is_own_goal);
    // The next turn must find what this one published.
    storageBarrier();
  }
  return node;
}
