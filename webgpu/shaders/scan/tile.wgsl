// The tile engine: one read of a tile gives the result before and after each of its items.
// Threads take turns at vectors of four items. The kernel supplies `load_quad`.
// include grid.wgsl
// include scan/tree.wgsl
// include scan/look_back.wgsl

const TILE_VECTORS = UP_THREADS * VECTORS;

struct Job {
  grid: Grid,
  is_exclusive: u32,
  has_init: u32,
  // Without an init, this is the result of no items.
  init: u32,
  // The tile at which a scan's output goes on in its second binding.
  tail_tile: u32,
}

// The parts of four items.
struct Quad {
  bits: vec4<u32>,
  tags: vec4<u32>,
}

// A binding of vectors cannot reach the last few words of an array, so the last tile goes word by word.
@group(0) @binding(3) var<storage> item_vectors: array<vec4<u32>>;
@group(0) @binding(4) var<storage> item_words: array<u32>;
@group(0) @binding(5) var<storage> flag_vectors: array<vec4<u32>>;
@group(0) @binding(6) var<storage> flag_words: array<u32>;

var<private> own_quads: array<Quad, VECTORS>;

// Places past the end repeat the last item. No result that is written depends on them.
fn places_of(vector: u32) -> vec4<u32> {
  return min(4u * vector + vec4(0u, 1u, 2u, 3u), vec4(max(job.grid.items, 1u) - 1u));
}

fn is_last(tile: u32) -> bool { return tile == job.grid.tiles - 1u; }

fn load_items(vector: u32, by_words: bool) -> vec4<u32> {
  if !by_words { return item_vectors[vector]; }
  let at = places_of(vector);
  return vec4(item_words[at.x], item_words[at.y], item_words[at.z], item_words[at.w]);
}

// One for each flag that is set.
fn load_flags(vector: u32, by_words: bool) -> vec4<u32> {
  if !by_words { return min(flag_vectors[vector], vec4(1u)); }
  let at = places_of(vector);
  return min(vec4(flag_words[at.x], flag_words[at.y], flag_words[at.z], flag_words[at.w]), vec4(1u));
}

fn item_of(quad: Quad, k: u32) -> Part { return Part(quad.bits[k], quad.tags[k]); }

fn total_of(quad: Quad) -> Part {
  return join(join(item_of(quad, 0u), item_of(quad, 1u)), join(item_of(quad, 2u), item_of(quad, 3u)));
}

fn place_in_tile(v: u32) -> u32 { return v * UP_THREADS + up_rank(); }
fn vector_of(tile: u32, v: u32) -> u32 { return tile * TILE_VECTORS + place_in_tile(v); }
fn leaf_slot(place: u32) -> u32 { return LEAVES + place + place / 32u; }

// Over neighbouring vectors, which other threads loaded.
fn own_tree() -> ThreadTree {
  var tree: ThreadTree;
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    tree[VECTORS + v] = part_at(leaf_slot(up_rank() * VECTORS + v));
  }
  sweep_up(&tree);
  return tree;
}

// In a segmented scan, the init enters at each head instead.
fn start() -> Prefix { return Prefix(part_of_item(job.init), SEGMENTED | (job.has_init == 0u)); }

// Earlier tiles form one block for each set bit of the tile's index.
fn block_of_tiles(tile: u32, bit: u32) -> Part {
  let level = bit / LANE_BITS;
  return part_at(TILE_NODES + level * UP_LANES + ((tile >> bit) << (bit % LANE_BITS)) % UP_LANES - 1u);
}

fn fold_tiles(first: Prefix, tile: u32, bits: u32) -> Prefix {
  var prefix = first;
  var rest = bits;
  while rest != 0u {
    let bit = firstLeadingBit(rest);
    prefix = extend(prefix, block_of_tiles(tile, bit));
    rest ^= 1u << bit;
  }
  return prefix;
}

// Replaces each leaf by the result before it, and adds one for the result after the tile.
fn sweep_down(tile: u32, own_node: Part) {
  let rank = up_rank();
  let shared_with_next = fold_tiles(start(), tile, tile & (tile + 1u));
  var prefixes: array<Prefix, 2u * VECTORS>;
  prefixes[1] = fold_tiles(shared_with_next, tile, tile & ~(tile + 1u));
  for (var step = 0u; step < THREAD_BITS; step++) {  // unroll
    let span = UP_THREADS >> (step + 1u);
    if (rank & span) != 0u {
      prefixes[1] = extend(prefixes[1], part_at(THREAD_NODES + rank / span * span - 1u));
    }
  }

  var tree = own_tree();
  for (var i = 1u; i < VECTORS; i++) {  // unroll
    prefixes[2u * i] = prefixes[i];
    prefixes[2u * i + 1u] = extend(prefixes[i], tree[2u * i]);
  }
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    put_part(leaf_slot(rank * VECTORS + v), prefixes[VECTORS + v].part);
  }

  if rank == UP_THREADS - 1u {
    var merged = own_node;
    for (var bit = 0u; bit < countTrailingZeros(~tile); bit++) {
      merged = join(block_of_tiles(tile, bit), merged);
    }
    put_part(leaf_slot(TILE_VECTORS), extend(shared_with_next, merged).part);
  }
}

fn load_quads(tile: u32, by_words: bool) {
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    own_quads[v] = load_quad(vector_of(tile, v), by_words);
  }
}

// A tile that needs no results only publishes its total.
fn scan_tile(warp: up_warp, tile: u32, needs_results: bool) {
  // With the branch out here, all of a thread's loads are in flight together.
  if is_last(tile) { load_quads(tile, true); } else { load_quads(tile, false); }
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    put_part(leaf_slot(place_in_tile(v)), total_of(own_quads[v]));
  }
  clear_bids();
  workgroupBarrier();

  let own_node = node_in_workgroup(warp, own_tree()[1]);
  if up_rank() == UP_THREADS - 1u { publish(Subtree(0u, tile), own_node); }
  let tile_node = look_back(warp, tile, needs_results);
  if !needs_results { return; }

  put_part(THREAD_NODES + up_rank(), own_node);
  put_part(TILE_NODES + up_rank(), tile_node);
  workgroupBarrier();
  sweep_down(tile, own_node);
  workgroupBarrier();
}

struct Results {
  before: vec4<u32>,
  after: vec4<u32>,
}

// For this thread's vector `v`, which holds `quad`.
fn results_of(tile: u32, v: u32, quad: Quad) -> Results {
  let before = Prefix(part_at(leaf_slot(place_in_tile(v))), (vector_of(tile, v) == 0u) & start().is_empty);
  let first = extend(before, item_of(quad, 0u)).part;
  let second = extend(before, join(item_of(quad, 0u), item_of(quad, 1u))).part;
  let third = join(second, item_of(quad, 2u));
  let fourth = part_at(leaf_slot(place_in_tile(v) + 1u));
  let after = vec4(item_of_part(first), item_of_part(second), item_of_part(third), item_of_part(fourth));
  let is_head = (quad.tags & vec4(HEAD_BIT)) != vec4(0u);
  return Results(select(vec4(item_of_part(before.part), after.xyz), vec4(job.init), is_head), after);
}
