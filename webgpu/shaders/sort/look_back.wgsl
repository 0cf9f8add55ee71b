// Where the tile's keys of each digit value go, with no wait that lacks a bound. A thread walks back over its
// digit's tile states. When it loses patience, the workgroup counts the missing tile itself.

// A tile state's status is in its top bits, and only ever rises. The first tile's count includes the digit's
// start, so a walk ends there at the latest.
const OF_THIS_TILE = 1u << 30u;
const UP_TO_THIS_TILE = 2u << 30u;

// The tile states that a thread reads at once. Those before the first tile's are in the buffer, and ignored.
const WINDOW = 4u;
const_assert WINDOW <= MOST_PASSES + 1u;

// Passes take turns at two tables, so that each can clear the next one's.
fn state_of(pass_index: u32, tile: u32) -> u32 {
  return (MOST_PASSES + pass_index % 2u * job.grid.tiles + tile) * RADIX + up_rank();
}

// What a tile's first state has beside its count. The whole workgroup calls this.
fn first_state(warp: up_warp, tile: u32) -> u32 {
  if tile != 0u { return OF_THIS_TILE; }
  let start = sum_of_lower_digits(warp, atomicLoad(&tile_states[job.pass_index * RADIX + up_rank()]));
  workgroupBarrier();
  return UP_TO_THIS_TILE + start;
}

fn publish_count(warp: up_warp, tile: u32, count: u32) {
  atomicStore(&tile_states[state_of(job.pass_index, tile)], first_state(warp, tile) + count);
  atomicStore(&tile_states[state_of(job.pass_index + 1u, tile)], 0u);
}

// Only the last tile can be short, and it is nobody's predecessor.
fn recount(warp: up_warp, tile: u32) {
  note_fallback();
  let state = first_state(warp, tile);
  atomicStore(&per_digit[up_rank()], 0u);
  workgroupBarrier();
  for (var i = up_rank(); i < TILE_KEYS; i += UP_THREADS) {
    atomicAdd(&per_digit[digit_in_row(keys_in[tile * TILE_KEYS + i], 0u)], 1u);
  }
  workgroupBarrier();
  atomicMax(&tile_states[state_of(job.pass_index, tile)], state + atomicLoad(&per_digit[up_rank()]));
}

// Leaves in `per_digit` what takes a slot of the sorted tile to its place in the output. It ends in a barrier.
fn find_displacements(warp: up_warp, tile: u32, own_count: u32, first_slot: u32) {
  // Statuses add up in the top bits, and are dropped at the end.
  var sum = 0u;
  if tile == 0u { sum = atomicLoad(&tile_states[state_of(job.pass_index, 0u)]) - own_count; }
  var tiles_left = tile;
  var patience = job.grid.patience;
  loop {
    for (var polls = 0u; (tiles_left != 0u) & (polls <= patience);) {
      let nearest = state_of(job.pass_index, tiles_left - 1u);
      var window: array<u32, WINDOW>;
      for (var k = 0u; k < WINDOW; k++) {  // unroll
        window[k] = atomicLoad(&tile_states[nearest - k * RADIX]);
      }
      var state = OF_THIS_TILE;
      for (var k = 0u; k < WINDOW; k++) {  // unroll
        if bitcast<i32>(state) > 0 {
          state = window[k];
          sum += state;
          tiles_left -= min(state, 1u);
        }
      }
      tiles_left = select(tiles_left, 0u, state >= UP_TO_THIS_TILE);
      polls += u32(state == 0u);
    }
    let first_place = sum % OF_THIS_TILE;
    if tiles_left == 0u {
      atomicStore(&tile_states[state_of(job.pass_index, tile)], UP_TO_THIS_TILE | (first_place + own_count));
    }
    atomicStore(&per_digit[up_rank()], first_place - first_slot);

    // Every thread votes, done or not. The highest bid falls with each turn.
    let blocked_at = workgroup_max(tiles_left);
    if blocked_at == 0u { break; }
    recount(warp, blocked_at - 1u);
    patience = 0u;
  }
}
