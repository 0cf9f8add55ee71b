// Items that `op` combines as they are.
// include scan/operators.wgsl

const HAS_EXPONENT = false;

fn part_of_item(bits: u32) -> Part { return Part(bits, 0u); }
fn item_of_part(part: Part) -> u32 { return part.x; }

// WGSL lets a compiler turn (a + b) + c into a + (b + c). It cannot, where an integer operation that it
// cannot see through comes between the two.
fn combine_parts(earlier: Part, later: Part) -> Part {
  let bits = bitcast<u32>(op(bitcast<T>(earlier.x), bitcast<T>(later.x)));
  return Part(select(bits, bits ^ job.grid.zero, FLOAT_ITEMS), 0u);
}
