// The built-in operators. A planner declares `op` to call one of them.

fn up_plus(a: T, b: T) -> T { return a + b; }
fn up_times(a: T, b: T) -> T { return a * b; }
fn up_bit_and(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) & bitcast<u32>(b)); }
fn up_bit_or(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) | bitcast<u32>(b)); }
fn up_bit_xor(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) ^ bitcast<u32>(b)); }
fn up_minimum(a: T, b: T) -> T { return min(a, b); }
fn up_maximum(a: T, b: T) -> T { return max(a, b); }
