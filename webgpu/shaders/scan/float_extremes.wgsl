// Minima and maxima of floats, in which the first NaN wins and -0 is below +0. WGSL's own promise neither.
// A part is a key, and the greater key wins. Each float has a key of its own, so its bits come back.

const HAS_EXPONENT = false;

const FLOAT_SIGN = 0x80000000u;
const FLIPPED_SIGN = select(0u, FLOAT_SIGN, IS_MINIMUM);

// In order of sign and magnitude, there are this many NaNs at each end. The lower ones wrap round to the top.
const NANS_AT_EACH_END = 0x007fffffu;
const FIRST_NAN = 0xffffffffu - 2u * NANS_AT_EACH_END + 1u;

// Its own inverse.
fn with_negatives_reversed(bits: u32) -> u32 { return bits ^ (bitcast<u32>(bitcast<i32>(bits) >> 31u) & ~FLOAT_SIGN); }

fn part_of_item(bits: u32) -> Part {
  return Part(with_negatives_reversed(bits ^ FLIPPED_SIGN) + (FLOAT_SIGN - NANS_AT_EACH_END), 0u);
}

fn item_of_part(part: Part) -> u32 {
  return with_negatives_reversed(part.x - (FLOAT_SIGN - NANS_AT_EACH_END)) ^ FLIPPED_SIGN;
}

fn combine_parts(earlier: Part, later: Part) -> Part {
  return Part(select(earlier.x, later.x, min(later.x, FIRST_NAN) > earlier.x), 0u);
}
