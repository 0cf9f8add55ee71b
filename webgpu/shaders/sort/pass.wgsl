// One onesweep pass of a stable radix sort: load, count, rank, look back, and scatter.
//
// Workgroup memory limits how many tiles run at once, and registers hold more. So the sorted tile passes through
// the stage in two halves.
// include sort/digits.wgsl
// include sort/look_back.wgsl
// include sort/rank.wgsl

const_assert KEYS <= 2u * STAGE_ROWS;

@group(0) @binding(4) var<storage> values_in: array<u32>;
@group(0) @binding(5) var<storage, read_write> keys_out: array<u32>;
@group(0) @binding(6) var<storage, read_write> values_out: array<u32>;

// The keys, and later the values.
var<private> own_items: array<u32, KEYS>;
// A value goes where its key went. Four digits share a register.
var<private> sorted_digits: array<u32, (KEYS + 3u) / 4u>;

// The turns at the stage. The last values come after these.
const FIRST_KEYS = 0u;
const LAST_KEYS = 1u;
const FIRST_VALUES = 2u;

// Items of the other half land in the stage's spare word.
fn stage_items(turn: u32) {
  for (var k = 0u; k < KEYS; k++) {  // unroll
    let slot = (afresh(own_words[k], turn) & LOW_HALF) - turn % 2u * STAGE_SLOTS;
    atomicStore(&stage[min(slot, STAGE_SLOTS)], own_items[k]);
  }
}

fn scatter(turn: u32, real_slots: u32) {
  let rank = afresh(up_rank(), turn + 1u);
  for (var row = 0u; row < STAGE_ROWS; row++) {  // unroll
    let k = turn % 2u * STAGE_ROWS + row;
    if k < KEYS {
      let item = atomicLoad(&stage[row * UP_THREADS + rank]);
      var digit = digit_in_row(item, 0u);
      if turn >= FIRST_VALUES {
        digit = (sorted_digits[k / 4u] >> (k % 4u * 8u)) & 0xffu;
      } else if PAIRS {
        sorted_digits[k / 4u] += digit << (k % 4u * 8u);
      }
      let slot = k * UP_THREADS + rank;
      let place = atomicLoad(&per_digit[digit]) + slot;
      if slot < real_slots {
        if turn >= FIRST_VALUES { values_out[place] = item; } else { keys_out[place] = item; }
      }
    }
  }
  workgroupBarrier();
}

@compute @workgroup_size(UP_THREADS)
fn sort_pass(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if (tile >= job.grid.tiles) | (job.grid.items == 0u) { return; }
  let first = tile * TILE_KEYS + up_warp_index() * WARP_KEYS + up_lane();
  let last = job.grid.items - 1u;
  let real_slots = job.grid.items - tile * TILE_KEYS;

  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_items[k] = keys_in[min(first + k * UP_LANES, last)];
  }
  // Padding sorts last.
  if real_slots < TILE_KEYS {
    for (var k = 0u; k < KEYS; k++) {  // unroll
      own_items[k] = select(own_items[k], job.padding, afresh(first, 1u) + k * UP_LANES > last);
    }
  }
  clear_bids();

  let counts = count_keys();
  publish_count(warp, tile, counts.of_own_digit);
  let first_slot = sum_of_lower_digits(warp, counts.of_own_digit);
  find_slots(first_slot, counts.has_warp_one_digit);

  stage_items(FIRST_KEYS);
  find_displacements(warp, tile, counts.of_own_digit, first_slot);
  scatter(FIRST_KEYS, real_slots);
  stage_items(LAST_KEYS);
  if PAIRS {
    for (var k = 0u; k < KEYS; k++) {  // unroll
      own_items[k] = values_in[min(afresh(first, 2u) + k * UP_LANES, last)];
    }
  }
  workgroupBarrier();
  scatter(LAST_KEYS, real_slots);
  if !PAIRS { return; }

  for (var half = 0u; half < 2u; half++) {  // unroll
    stage_items(FIRST_VALUES + half);
    workgroupBarrier();
    scatter(FIRST_VALUES + half, real_slots);
  }
}
