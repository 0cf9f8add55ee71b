// Float products with an exponent of their own, so that no partial product overflows or vanishes.
// A part is a float in +-[1, 2), a zero, an infinity or a NaN, with a power of two in its tag. WGSL promises
// nothing of denormals, infinities and NaNs, so only integer operations meet them.

const HAS_EXPONENT = true;

const FLOAT_SIGN = 0x80000000u;
const FLOAT_INFINITY = 0x7f800000u;
const FLOAT_NAN = 0x7fc00000u;
const FLOAT_ONE = 0x3f800000u;
const FLOAT_FRACTION = 0x007fffffu;

// A tag has 29 bits for the exponent, which sticks at this.
const FARTHEST_EXPONENT = 0x0fffffff;

fn scaled_part(bits: u32, exponent: i32) -> Part {
  return Part(bits, (bitcast<u32>(clamp(exponent, -FARTHEST_EXPONENT, FARTHEST_EXPONENT)) << 3u) >> 2u);
}

fn exponent_in(part: Part) -> i32 { return bitcast<i32>(part.y << 2u) >> 3u; }

fn is_finite_nonzero(bits: u32) -> bool { return (bits & ~FLOAT_SIGN) - 1u < FLOAT_INFINITY - 1u; }

fn part_of_item(bits: u32) -> Part {
  let magnitude = bits & ~FLOAT_SIGN;
  // A denormal moves up until it has the lowest exponent of a normal float.
  let shift = max(countLeadingZeros(magnitude), 8u) - 8u;
  let normal = magnitude << shift;
  let digits = (bits & FLOAT_SIGN) | FLOAT_ONE | (normal & FLOAT_FRACTION);
  let exponent = i32(normal >> 23u) - 127 - i32(shift);
  return select(Part(bits, 0u), scaled_part(digits, exponent), is_finite_nonzero(bits));
}

fn item_of_part(part: Part) -> u32 {
  let biased = exponent_in(part) + 127;
  let digits = (part.x & FLOAT_FRACTION) | (FLOAT_FRACTION + 1u);
  // A denormal drops digits, and rounds to the nearest or else the even.
  let dropped = u32(clamp(1 - biased, 1, 25));
  let denormal = (digits + (1u << (dropped - 1u)) - 1u + ((digits >> dropped) & 1u)) >> dropped;
  let normal = min((u32(clamp(biased, 1, 255)) << 23u) | (part.x & FLOAT_FRACTION), FLOAT_INFINITY);
  let rounded = (part.x & FLOAT_SIGN) | select(normal, denormal, biased < 1);
  return select(part.x, rounded, is_finite_nonzero(part.x));
}

fn combine_parts(earlier: Part, later: Part) -> Part {
  let negative = (earlier.x ^ later.x) & FLOAT_SIGN;
  let factors = bitcast<vec2<f32>>((vec2(earlier.x, later.x) & vec2(FLOAT_FRACTION)) | vec2(FLOAT_ONE));
  let product = bitcast<u32>(factors.x * factors.y);
  let exponent = exponent_in(earlier) + exponent_in(later) + i32(product >> 23u) - 127;
  let finite = scaled_part(negative | FLOAT_ONE | (product & FLOAT_FRACTION), exponent);

  let least = min(earlier.x & ~FLOAT_SIGN, later.x & ~FLOAT_SIGN);
  let most = max(earlier.x & ~FLOAT_SIGN, later.x & ~FLOAT_SIGN);
  let is_undefined = (most > FLOAT_INFINITY) | ((most == FLOAT_INFINITY) & (least == 0u));
  let other = select(negative | select(FLOAT_INFINITY, 0u, least == 0u), FLOAT_NAN, is_undefined);
  return select(Part(other, 0u), finite, (least != 0u) & (most < FLOAT_INFINITY));
}
