// The tile engine: one read of a tile gives the result before and after each of its items.
// Threads take turns at vectors of four items. The kernel supplies `load_quad`.
//
// A tile waits for the earlier ones with its items in registers. The more tiles wait at once, the better that
// is hidden, so registers are spared wherever they can be.
// include grid.wgsl
// include scan/tree.wgsl
// include scan/look_back.wgsl
// include scan/leaves.wgsl

const TILE_VECTORS = UP_THREADS * VECTORS;

struct Job {
  grid: Grid,
  is_exclusive: u32,
  has_init: u32,
  // Without an init, this is the result of no items.
  init: u32,
  // The size of each binding of vectors. It cannot reach the last few words of an array.
  bound_vectors: u32,
}

// The parts of four items.
struct Quad {
  bits: vec4<u32>,
  tags: vec4<u32>,
}

@group(0) @binding(3) var<storage> item_vectors: array<vec4<u32>>;
@group(0) @binding(4) var<storage> item_words: array<u32>;
@group(0) @binding(5) var<storage> flag_vectors: array<vec4<u32>>;
@group(0) @binding(6) var<storage> flag_words: array<u32>;

var<private> own_quads: array<Quad, VECTORS>;

fn last_item_place() -> u32 { return max(job.grid.items, 1u) - 1u; }
fn is_last(tile: u32) -> bool { return tile == job.grid.tiles - 1u; }

// The vectors after these are the tail, which goes word by word. It lies in the last tile, and includes the last
// item. No thread has more than one of its vectors.
fn whole_vectors() -> u32 { return min(last_item_place() / 4u, job.bound_vectors); }
fn own_tail_vector() -> u32 { return whole_vectors() + (up_rank() - whole_vectors()) % UP_THREADS; }
const_assert WIDEST_ALIGNMENT / 16u <= UP_THREADS;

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

fn item_of(quad: Quad, k: u32) -> Part { return Part(quad.bits[k], quad.tags[k]); }

fn total_of(quad: Quad) -> Part {
  return join(join(item_of(quad, 0u), item_of(quad, 1u)), join(item_of(quad, 2u), item_of(quad, 3u)));
}

// A tile that needs no results only publishes its total.
fn scan_tile(warp: up_warp, tile: u32, needs_results: bool) {
  let first = tile * TILE_VECTORS + up_rank();
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    own_quads[v] = load_quad(first + v * UP_THREADS, false);
  }
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    put_leaf(leaf_of(v, up_rank()), total_of(own_quads[v]));
  }
  if has_tail_vector(tile) {
    let vector = own_tail_vector();
    put_leaf(leaf_of(vector / UP_THREADS % VECTORS, up_rank()), total_of(load_quad(vector, true)));
  }
  clear_bids();
  workgroupBarrier();

  let in_tile = climb_workgroup(warp, own_tree()[1]);
  look_back(warp, tile, in_tile.total, needs_results);
  if !needs_results { return; }
  sweep_down(tile, in_tile);
  workgroupBarrier();
}

struct Results {
  before: vec4<u32>,
  after: vec4<u32>,
}

// For the vector `v` of the thread of this rank, which holds `quad`.
fn results_of(tile: u32, v: u32, rank: u32, quad: Quad) -> Results {
  let is_first = (v == 0u) & ((tile | rank) == 0u);
  let before = Prefix(leaf_at(leaf_of(v, rank)), is_first & start().is_empty);
  let first = extend(before, item_of(quad, 0u)).part;
  let second = extend(before, join(item_of(quad, 0u), item_of(quad, 1u))).part;
  let third = join(second, item_of(quad, 2u));
  let fourth = leaf_at(leaf_of(v, rank + 1u));
  let after = vec4(item_of_part(first), item_of_part(second), item_of_part(third), item_of_part(fourth));
  let is_head = (quad.tags & vec4(HEAD_BIT)) != vec4(0u);
  return Results(select(vec4(item_of_part(before.part), after.xyz), vec4(job.init), is_head), after);
}

fn results_in_tail(tile: u32) -> Results {
  let vector = own_tail_vector();
  return results_of(tile, vector / UP_THREADS % VECTORS, up_rank(), load_quad(vector, true));
}

fn has_last_item(tile: u32) -> bool { return is_last(tile) & (own_tail_vector() == last_item_place() / 4u); }

// For the thread that has the last item.
fn total_of_array(tile: u32) -> u32 {
  return select(results_in_tail(tile).after[last_item_place() % 4u], job.init, job.grid.items == 0u);
}
