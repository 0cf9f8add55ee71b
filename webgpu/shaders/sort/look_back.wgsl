// How many keys of each digit value the earlier tiles hold, with no wait that lacks a bound.
// A thread walks back over its digit's tile states. When it loses patience, the workgroup counts the tile itself.

// A tile state's status is in its top bits, and only ever rises.
const OF_THIS_TILE = 1u << 30u;
const UP_TO_THIS_TILE = 2u << 30u;

// The tile states that a thread reads at once.
const WINDOW = 4u;

// A word for each digit value. The look-back counts in it, and leaves it free.
var<workgroup> per_digit: array<atomic<u32>, RADIX>;

// Passes take turns at two tables, so that each can clear the next one's.
fn state_of(pass_index: u32, tile: u32) -> u32 {
  return (MOST_PASSES + pass_index % 2u * job.grid.tiles + tile) * RADIX + up_rank();
}

fn publish_count(tile: u32, count: u32) {
  atomicStore(&tile_states[state_of(job.pass_index, tile)], OF_THIS_TILE | count);
  atomicStore(&tile_states[state_of(job.pass_index + 1u, tile)], 0u);
}

// Only the last tile can be short, and it is nobody's predecessor.
fn recount(tile: u32) {
  note_fallback();
  atomicStore(&per_digit[up_rank()], 0u);
  workgroupBarrier();
  for (var i = up_rank(); i < TILE_KEYS; i += UP_THREADS) {
    atomicAdd(&per_digit[digit_of(keys_in[tile * TILE_KEYS + i])], 1u);
  }
  workgroupBarrier();
  atomicMax(&tile_states[state_of(job.pass_index, tile)], OF_THIS_TILE | atomicLoad(&per_digit[up_rank()]));
}

fn count_in_earlier_tiles(tile: u32, own_count: u32) -> u32 {
  var count = 0u;
  var tiles_left = tile;
  var patience = job.grid.patience;
  loop {
    var polls = 0u;
    while (tiles_left != 0u) & (polls <= patience) {
      var window: array<u32, WINDOW>;
      for (var k = 0u; k < WINDOW; k++) {  // unroll
        window[k] = atomicLoad(&tile_states[state_of(job.pass_index, tiles_left - min(k + 1u, tiles_left))]);
      }
      var goes_on = true;
      for (var k = 0u; k < WINDOW; k++) {  // unroll
        goes_on &= (tiles_left != 0u) & (window[k] != 0u);
        if goes_on {
          count += window[k] % OF_THIS_TILE;
          tiles_left = select(tiles_left - 1u, 0u, window[k] >= UP_TO_THIS_TILE);
        }
      }
      polls += u32(!goes_on);
    }
    if tiles_left == 0u {
      atomicStore(&tile_states[state_of(job.pass_index, tile)], UP_TO_THIS_TILE | (count + own_count));
    }

    // Every thread votes, done or not. The highest bid falls with each turn.
    let blocked_at = workgroup_max(tiles_left);
    if blocked_at == 0u { break; }
    recount(blocked_at - 1u);
    patience = 0u;
  }
  return count;
}
