// Keys as digits. There is one digit value for each thread of a workgroup, which looks after its counts.
//
// `tile_states` holds the count of each digit value in each pass, and then two tables of tiles' counts.
// include grid.wgsl

const RADIX = UP_THREADS;
const TILE_KEYS = UP_THREADS * KEYS;

struct Job {
  grid: Grid,
  // These bits are inverted, for a sign or a descending order.
  flip: u32,
  // The bits that this dispatch looks at.
  shift: u32,
  mask: u32,
  pass_index: u32,
  // A key that is last in every pass.
  padding: u32,
}

@group(0) @binding(3) var<storage> keys_in: array<u32>;

// A word for each digit value.
var<workgroup> per_digit: array<atomic<u32>, RADIX>;
var<workgroup> warp_sums: array<u32, WARPS>;

// The zeros tie, and so do all NaNs, above infinity. Both ends of the range are used, as padding needs.
fn place_of_float(key: u32) -> u32 {
  let magnitude = key & 0x7fffffffu;
  let place = 0x7f800000u + select(magnitude, 0u - magnitude, key != magnitude);
  return select(place, 0xffffffffu, magnitude > 0x7f800000u);
}

fn shifted_key(key: u32) -> u32 { return select(key, place_of_float(key), FLOAT_KEYS) >> job.shift; }

// The key's place in a table with a word for each digit value. All that is the same for every key is grouped,
// which leaves a key two instructions.
fn digit_in_row(key: u32, row: u32) -> u32 {
  let mask = job.mask % RADIX;
  return (shifted_key(key) & mask) ^ (((job.flip >> job.shift) & mask) + row * RADIX);
}

fn sum_of_lower_digits(warp: up_warp, count: u32) -> u32 {
  var sum = up_exclusive_sum(warp, count);
  if up_lane() == UP_LANES - 1u { warp_sums[up_warp_index()] = sum + count; }
  workgroupBarrier();
  for (var w = 0u; w < WARPS; w++) {  // unroll
    sum += select(0u, warp_sums[w], w < up_warp_index());
  }
  return sum;
}
