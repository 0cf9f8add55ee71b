// From a tile's keys to their slots in the sorted tile. Each warp takes neighbouring keys.
//
// An atomic add gives a key the next slot of its warp and digit. That is stable only if the adds happen in
// the order of the keys, which nothing promises. So a tile checks, and ranks again slowly if they did not.

// First it holds a row of counters for each warp, and later a part of the sorted tile.
const STAGE_SLOTS = STAGE_ROWS * UP_THREADS;
var<workgroup> stage: array<atomic<u32>, STAGE_SLOTS + 1u>;

// For each key, its counter in the high half and its slot in the low one.
var<private> own_words: array<u32, KEYS>;
const LOW_HALF = 0xffffu;
const_assert TILE_KEYS < LOW_HALF;

// The slow way needs a row of lane masks for each warp too, so its counters have 16 bits.
const PAIRS_OF_WARPS = 4u;
const_assert 2u * PAIRS_OF_WARPS == WARPS && STAGE_ROWS >= PAIRS_OF_WARPS + WARPS;
alias FirstSlots = array<u32, PAIRS_OF_WARPS>;

const WARP_KEYS = KEYS * UP_LANES;

fn own_counter(row: u32) -> u32 { return row * RADIX + up_rank(); }

struct Counts {
  of_own_digit: u32,
  has_warp_one_digit: bool,
}

// Each word becomes its key's counter.
fn count_keys() -> Counts {
  for (var row = 0u; row < WARPS; row++) {  // unroll
    atomicStore(&stage[own_counter(row)], 0u);
  }
  workgroupBarrier();
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_words[k] = digit_in_row(own_items[k], up_warp_index());
    atomicAdd(&stage[own_words[k]], 1u);
  }
  workgroupBarrier();
  var count = 0u;
  for (var row = 0u; row < WARPS; row++) {  // unroll
    count += atomicLoad(&stage[own_counter(row)]);
  }
  return Counts(count, atomicLoad(&stage[own_words[0]]) == WARP_KEYS);
}

// Turns each warp's count of this thread's digit into its first slot.
fn allot_slots(first_slot: u32) -> FirstSlots {
  var firsts: FirstSlots;
  var slot = first_slot;
  for (var row = 0u; row < WARPS; row++) {  // unroll
    firsts[row / 2u] |= slot << (row % 2u * 16u);
    let count = atomicLoad(&stage[own_counter(row)]);
    atomicStore(&stage[own_counter(row)], slot);
    slot += count;
  }
  workgroupBarrier();
  return firsts;
}

// Atomics on one word take turns, which small, sorted or repeated keys would pay for in most passes.
fn take_slots_in_a_row() {
  let first = (own_words[0] << 16u) + atomicLoad(&stage[own_words[0]]) + up_lane();
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_words[k] = first + k * UP_LANES;
  }
}

fn take_slots_as_they_come() {
  // Given a plain 1, NVIDIA's compiler asks before each add whether all lanes have the same word.
  let one = afresh(1u, up_rank());
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_words[k] = (own_words[k] << 16u) + atomicAdd(&stage[afresh(own_words[k], 1u)], one);
  }
}

// Lanes with the same digit meet at its mask.
fn take_slot_in_order(digit: u32) -> u32 {
  let counter = up_warp_index() / 2u * RADIX + digit;
  let shift = up_warp_index() % 2u * 16u;
  let mask = (PAIRS_OF_WARPS + up_warp_index()) * RADIX + digit;
  atomicXor(&stage[mask], 1u << up_lane());
  workgroupBarrier();
  let peers = atomicLoad(&stage[mask]);
  let first = (atomicLoad(&stage[counter]) >> shift) & LOW_HALF;
  workgroupBarrier();
  if up_lane() == firstLeadingBit(peers) {
    // Xor commutes with the next key's, so no third barrier is needed.
    atomicXor(&stage[mask], peers);
    atomicAdd(&stage[counter], countOneBits(peers) << shift);
  }
  return first + countOneBits(peers & ((1u << up_lane()) - 1u));
}

fn take_slots_in_order(firsts: FirstSlots) {
  for (var row = 0u; row < PAIRS_OF_WARPS; row++) {  // unroll
    atomicStore(&stage[afresh(own_counter(row), 1u)], firsts[row]);
  }
  for (var row = 0u; row < WARPS; row++) {
    atomicStore(&stage[own_counter(PAIRS_OF_WARPS + row)], 0u);
  }
  workgroupBarrier();
  for (var k = 0u; k < KEYS; k++) {  // unroll
    own_words[k] = take_slot_in_order((afresh(own_words[k], 1u) >> 16u) % RADIX);
  }
}

// Keys take turns at their counter once more, and each leaves its slot and its place there. If each but the first
// finds the slot before its own, and an earlier place, then the slots are stable, whatever order the turns took.
fn are_slots_stable() -> bool {
  // Each difference is then below WARP_KEYS, and any other is 0x8000 or more.
  var differences = 0u;
  for (var k = 0u; k < KEYS; k++) {  // unroll
    let own = (own_words[k] << 16u) + 0x10000u + k * UP_LANES + up_lane();
    let found = atomicExchange(&stage[own_words[k] >> 16u], own);
    if found > LOW_HALF { differences |= own - found - 0x10000u; }
  }
  return differences < 0x8000u;
}

// It leaves the stage free.
fn find_slots(first_slot: u32, has_warp_one_digit: bool) {
  let firsts = allot_slots(first_slot);
  if has_warp_one_digit { take_slots_in_a_row(); } else { take_slots_as_they_come(); }
  workgroupBarrier();
  var is_stable = true;
  if !has_warp_one_digit { is_stable = are_slots_stable(); }
  // The option for the worst of devices takes the slow way too.
  if (workgroup_max(u32(!is_stable)) | job.grid.last_tile_first) != 0u {
    take_slots_in_order(firsts);
    workgroupBarrier();
  }
}
