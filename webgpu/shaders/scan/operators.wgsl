// The built-in operators. A planner declares `op` to call one of them.

fn up_plus(a: T, b: T) -> T { return a + b; }
fn up_times(a: T, b: T) -> T { return a * b; }
fn up_bit_and(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) & bitcast<u32>(b)); }
fn up_bit_or(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) | bitcast<u32>(b)); }
fn up_bit_xor(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) ^ bitcast<u32>(b)); }

// Among floats a NaN wins, and -0 is below +0. WGSL's own min and max promise neither.
fn up_minimum(a: T, b: T) -> T {
  if !FLOAT_ITEMS { return min(a, b); }
  return pick(a, b, place_in_order(b) < place_in_order(a));
}

fn up_maximum(a: T, b: T) -> T {
  if !FLOAT_ITEMS { return max(a, b); }
  return pick(a, b, place_in_order(b) > place_in_order(a));
}

fn is_nan(x: T) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }

fn place_in_order(x: T) -> i32 {
  let bits = bitcast<i32>(x);
  return bits ^ ((bits >> 31u) & 0x7fffffff);
}

fn pick(earlier: T, later: T, later_wins: bool) -> T {
  let takes_later = !is_nan(earlier) & (is_nan(later) | later_wins);
  return bitcast<T>(select(bitcast<u32>(earlier), bitcast<u32>(later), takes_later));
}
