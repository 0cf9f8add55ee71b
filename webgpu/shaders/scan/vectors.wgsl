// How a tile reads its items and flags: in vectors of four, but for the last few.

@group(0) @binding(3) var<storage> item_vectors: array<vec4<u32>>;
@group(0) @binding(4) var<storage> item_words: array<u32>;
@group(0) @binding(5) var<storage> flag_vectors: array<vec4<u32>>;
@group(0) @binding(6) var<storage> flag_words: array<u32>;

fn last_item_place() -> u32 { return max(job.grid.items, 1u) - 1u; }
fn is_last(tile: u32) -> bool { return tile == job.grid.tiles - 1u; }

// The vectors after these are the tail, which goes word by word. It lies in the last tile, starts with a leaf, and
// includes the last item. No thread has more than one of its vectors.
fn whole_vectors() -> u32 { return min(last_item_place() / 8u * 2u, job.bound_vectors); }
fn own_tail_vector() -> u32 { return whole_vectors() + (up_rank() - whole_vectors()) % UP_THREADS; }
fn tail_turn() -> u32 { return own_tail_vector() / UP_THREADS % VECTORS; }

fn has_tail_vector(tile: u32) -> bool { return is_last(tile) & (own_tail_vector() <= last_item_place() / 4u); }

// Places past the end repeat earlier items. No result that is written depends on them.
fn places_of(vector: u32) -> vec4<u32> { return min(4u * vector + vec4(0u, 1u, 2u, 3u), vec4(last_item_place())); }
fn clamped_vector(vector: u32) -> u32 { return min(vector, max(whole_vectors(), 1u) - 1u); }

fn load_items(vector: u32, by_words: bool) -> vec4<u32> {
  if !by_words { return item_vectors[clamped_vector(vector)]; }
  let at = places_of(vector);
  return vec4(item_words[at.x], item_words[at.y], item_words[at.z], item_words[at.w]);
}

// One for each flag that is set.
fn load_flags(vector: u32, by_words: bool) -> vec4<u32> {
  if !by_words { return min(flag_vectors[clamped_vector(vector)], vec4(1u)); }
  let at = places_of(vector);
  return min(vec4(flag_words[at.x], flag_words[at.y], flag_words[at.z], flag_words[at.w]), vec4(1u));
}
