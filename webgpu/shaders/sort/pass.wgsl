// One onesweep pass of a stable radix sort: load, rank, look back, scatter.
// include sort/digits.wgsl
// include sort/look_back.wgsl
// include sort/rank.wgsl

@group(0) @binding(4) var<storage> values_in: array<u32>;
@group(0) @binding(5) var<storage, read_write> keys_out: array<u32>;
@group(0) @binding(6) var<storage, read_write> values_out: array<u32>;

fn stage_items() {
  for (var k = 0u; k < KEYS; k++) {  // unroll
    atomicStore(&stage[own_slots[k]], own_items[k]);
  }
}

@compute @workgroup_size(UP_THREADS)
fn sort_pass(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if (tile >= job.grid.tiles) | (job.grid.items == 0u) { return; }
  let first = tile * TILE_KEYS;
  let real_slots = job.grid.items - first;

  // Padding sorts last.
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_items[k] = keys_in[first + min(place_in_tile(k), real_slots - 1u)];
  }
  if real_slots < TILE_KEYS {
    for (var k = 0u; k < KEYS; k++) {  // unroll
      own_items[k] = select(job.padding, own_items[k], place_in_tile(k) < real_slots);
    }
  }
  clear_bids();

  rank_by_arrival();
  let count = count_of_own_digit();
  publish_count(tile, count);
  let first_slot = sum_of_lower_digits(warp, count);
  allot_slots(first_slot);
  // The option for the worst of devices takes the slow way too.
  if !are_slots_stable() | (job.grid.last_tile_first != 0u) {
    rank_in_order();
    allot_slots(first_slot);
  }
  stage_items();
  if PAIRS {
    for (var k = 0u; k < KEYS; k++) {  // unroll
      own_items[k] = values_in[first + min(place_in_tile(k), real_slots - 1u)];
    }
  }

  // Each digit's displacement takes a slot of the sorted tile to its place in the output.
  let start = atomicLoad(&tile_states[job.pass_index * RADIX + up_rank()]);
  let first_place = start + count_in_earlier_tiles(tile, count);
  atomicStore(&per_digit[up_rank()], first_place - first_slot);
  workgroupBarrier();

  var places: array<u32, KEYS>;
  for (var k = 0u; k < KEYS; k++) {  // unroll
    let slot = k * UP_THREADS + up_rank();
    let key = atomicLoad(&stage[slot]);
    places[k] = atomicLoad(&per_digit[digit_of(key)]) + slot;
    if slot < real_slots { keys_out[places[k]] = key; }
  }
  if !PAIRS { return; }

  workgroupBarrier();
  stage_items();
  workgroupBarrier();
  for (var k = 0u; k < KEYS; k++) {  // unroll
    let slot = k * UP_THREADS + up_rank();
    if slot < real_slots { values_out[places[k]] = atomicLoad(&stage[slot]); }
  }
}
