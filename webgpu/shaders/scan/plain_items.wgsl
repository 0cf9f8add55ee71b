// Items that `op` combines as they are.

const HAS_EXPONENT = false;

fn part_of_item(bits: u32) -> Part { return Part(bits, 0u); }
fn item_of_part(part: Part) -> u32 { return part.x; }

fn combine_parts(earlier: Part, later: Part) -> Part {
  return Part(bitcast<u32>(op(bitcast<T>(earlier.x), bitcast<T>(later.x))), 0u);
}
