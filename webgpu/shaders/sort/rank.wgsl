// From a tile's keys to their slots in the sorted tile. Each warp takes neighbouring keys.
//
// An atomic add ranks a key among its warp's keys of the same digit. That is stable only if the adds happen
// in the order of the keys, which nothing promises. So a tile checks, and ranks again slowly if they did not.

// First it holds a 16-bit counter and a lane mask for each warp and digit, and later the sorted tile.
const COUNTER_ROWS = 4u;
const TABLE_ROWS = 12u;
const_assert TABLE_ROWS == COUNTER_ROWS + WARPS && KEYS >= TABLE_ROWS && TILE_KEYS < 0x10000u;
var<workgroup> stage: array<atomic<u32>, TILE_KEYS>;

var<private> own_items: array<u32, KEYS>;
// Until slots are allotted, each is the two counters of its word as the key found them.
var<private> own_slots: array<u32, KEYS>;

fn counter_of(digit: u32) -> u32 { return up_warp_index() / 2u * RADIX + digit; }
fn counter_shift() -> u32 { return up_warp_index() % 2u * 16u; }

fn place_in_tile(k: u32) -> u32 { return (up_warp_index() * KEYS + k) * UP_LANES + up_lane(); }

fn clear_rows(rows: u32) {
  for (var row = 0u; row < TABLE_ROWS; row++) {  // unroll
    if row < rows { atomicStore(&stage[row * RADIX + up_rank()], 0u); }
  }
  workgroupBarrier();
}

fn rank_by_arrival() {
  clear_rows(COUNTER_ROWS);
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_slots[k] = atomicAdd(&stage[counter_of(digit_of(own_items[k]))], 1u << counter_shift());
  }
  workgroupBarrier();
}

// Lanes with the same digit meet at its mask.
fn rank_by_mask(digit: u32) -> u32 {
  let mask = (COUNTER_ROWS + up_warp_index()) * RADIX + digit;
  atomicXor(&stage[mask], 1u << up_lane());
  workgroupBarrier();
  let peers = atomicLoad(&stage[mask]);
  let counters = atomicLoad(&stage[counter_of(digit)]);
  workgroupBarrier();
  if up_lane() == firstLeadingBit(peers) {
    // Xor commutes with the next key's, so no third barrier is needed.
    atomicXor(&stage[mask], peers);
    atomicAdd(&stage[counter_of(digit)], countOneBits(peers) << counter_shift());
  }
  return counters + (countOneBits(peers & ((1u << up_lane()) - 1u)) << counter_shift());
}

fn rank_in_order() {
  clear_rows(TABLE_ROWS);
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_slots[k] = rank_by_mask(digit_of(own_items[k]));
  }
  workgroupBarrier();
}

// How many of the tile's keys have this thread's digit.
fn count_of_own_digit() -> u32 {
  var both = 0u;
  for (var pair = 0u; pair < COUNTER_ROWS; pair++) {  // unroll
    both += atomicLoad(&stage[pair * RADIX + up_rank()]);
  }
  return (both & 0xffffu) + (both >> 16u);
}

// Turns ranks into slots, given the first slot of this thread's digit. It leaves the stage free.
fn allot_slots(first_slot: u32) {
  var slot = first_slot;
  for (var pair = 0u; pair < COUNTER_ROWS; pair++) {  // unroll
    let both = atomicLoad(&stage[pair * RADIX + up_rank()]);
    atomicStore(&stage[pair * RADIX + up_rank()], slot * 0x10001u + (both << 16u));
    slot += (both & 0xffffu) + (both >> 16u);
  }
  workgroupBarrier();
  for (var k = 0u; k < KEYS; k++) {  // unroll
    let firsts = atomicLoad(&stage[counter_of(digit_of(own_items[k]))]);
    own_slots[k] = ((firsts + own_slots[k]) >> counter_shift()) & 0xffffu;
  }
  workgroupBarrier();
}

// The slots are right if digits and places together ascend along them.
fn are_slots_stable() -> bool {
  for (var k = 0u; k < KEYS; k++) {  // unroll
    atomicStore(&stage[own_slots[k]], (digit_of(own_items[k]) << 16u) + place_in_tile(k));
  }
  workgroupBarrier();
  // An odd stride keeps the lanes in different banks. The last threads look at the same slots.
  let stride = KEYS | 1u;
  let first = min(up_rank() * stride, TILE_KEYS - 1u - stride);
  var before = atomicLoad(&stage[first + stride - KEYS]);
  var descends = before < atomicLoad(&stage[first]);
  for (var k = 0u; k < KEYS; k++) {  // unroll
    let next = atomicLoad(&stage[first + stride - KEYS + k + 1u]);
    descends |= next < before;
    before = next;
  }
  return workgroup_max(u32(descends)) == 0u;
}
