// The tile engine: one read of a tile gives the result before and after each of its items.
// Threads take turns at vectors of four items. The kernel supplies `load_quad`.
//
// A tile waits for the earlier ones with its items in registers. The more tiles wait at once, the better that
// is hidden, so registers are spared wherever they can be.
// include grid.wgsl
// include scan/vectors.wgsl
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

var<private> own_quads: array<Quad, VECTORS>;
// For each leaf that the thread made, the total of its earlier vector.
var<private> kept_halves: array<Part, LEAVES>;
// The same for the leaf of the thread's tail vector lies here in `parts`.
fn tail_slot() -> u32 { return TAIL_HALVES + up_rank() / 2u % TAIL_LEAVES; }
const_assert 2u * TAIL_LEAVES <= UP_THREADS;

fn item_of(quad: Quad, k: u32) -> Part { return Part(quad.bits[k], quad.tags[k]); }

fn total_of(quad: Quad) -> Part {
  return join(join(item_of(quad, 0u), item_of(quad, 1u)), join(item_of(quad, 2u), item_of(quad, 3u)));
}

// Two neighbours' vectors form a leaf. The even thread makes the leaves of even turns, and the odd one the rest.
fn load_tile(warp: up_warp, tile: u32) {
  let is_odd = up_rank() % 2u == 1u;
  // The tail comes first, while there are registers to spare.
  var turn = VECTORS;
  var tail_total = Part();
  if has_tail_vector(tile) {
    turn = tail_turn();
    tail_total = total_of(load_quad(own_tail_vector(), true));
    if !is_odd { put_part(tail_slot(), tail_total); }
  }

  let first = tile * TILE_VECTORS + up_rank();
  var totals: array<Part, VECTORS>;
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    own_quads[v] = load_quad(first + v * UP_THREADS, false);
    totals[v] = select(total_of(own_quads[v]), tail_total, v == turn);
  }
  for (var i = 0u; i < LEAVES; i++) {  // unroll
    let other = part_from_lane(warp, select(totals[2u * i + 1u], totals[2u * i], is_odd), up_lane() ^ 1u);
    kept_halves[i] = select(totals[2u * i], other, is_odd);
    let leaf = join(kept_halves[i], select(other, totals[2u * i + 1u], is_odd));
    put_leaf(leaf_of(2u * i + u32(is_odd), up_rank()), leaf);
  }
}

// The fallback would set the number of registers for every tile. So it takes those of a few quads, which are
// then loaded again. Once they are overwritten after it, a compiler need not keep them during it.
const KEPT_QUADS = VECTORS - VECTORS / 4u;

fn drop_spare_quads() {
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    if v >= KEPT_QUADS { own_quads[v] = Quad(); }
  }
}

fn reload_spare_quads(tile: u32) {
  let first = tile * TILE_VECTORS + afresh(up_rank(), 3u);
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    if v >= KEPT_QUADS { own_quads[v] = load_quad(first + v * UP_THREADS, false); }
  }
}

// A tile that needs no results only publishes its total.
fn scan_tile(warp: up_warp, tile: u32, needs_results: bool) {
  clear_bids();
  workgroupBarrier();

  if look_back(warp, tile, sweep_up(warp), needs_results) { reload_spare_quads(tile); }
  if !needs_results { return; }
  sweep_down(tile, fresh_rank(2u));
  workgroupBarrier();
}

struct Results {
  before: vec4<u32>,
  after: vec4<u32>,
}

// For the vector `v` of the thread of this rank, which holds `quad`.
fn results_of(tile: u32, v: u32, rank: u32, quad: Quad, leaf_half: Part) -> Results {
  let is_first = (v == 0u) & ((tile | (rank / 2u)) == 0u);
  let before_leaf = Prefix(leaf_at(leaf_of(v, rank)), is_first & start().is_empty);
  let is_odd = rank % 2u == 1u;
  let before = extend_if(is_odd, before_leaf, leaf_half);
  let first = extend(before, item_of(quad, 0u)).part;
  let second = extend(before, join(item_of(quad, 0u), item_of(quad, 1u))).part;
  let third = join(second, item_of(quad, 2u));
  let fourth = select(extend(before_leaf, leaf_half).part, leaf_at(leaf_of(v, rank + 1u)), is_odd);
  let after = vec4(item_of_part(first), item_of_part(second), item_of_part(third), item_of_part(fourth));
  let is_head = (quad.tags & vec4(HEAD_BIT)) != vec4(0u);
  return Results(select(vec4(item_of_part(before.part), after.xyz), vec4(job.init), is_head), after);
}

// The whole workgroup must call this.
fn own_results(warp: up_warp, tile: u32, v: u32, rank: u32) -> Results {
  let leaf_half = part_from_lane(warp, kept_halves[v / 2u], (up_lane() & ~1u) + v % 2u);
  return results_of(tile, v, rank, own_quads[v], leaf_half);
}

fn results_in_tail(tile: u32) -> Results {
  return results_of(tile, tail_turn(), up_rank(), load_quad(own_tail_vector(), true), part_at(tail_slot()));
}

fn has_last_item(tile: u32) -> bool { return is_last(tile) & (own_tail_vector() == last_item_place() / 4u); }

// For the thread that has the last item.
fn total_of_array(tile: u32) -> u32 {
  return select(results_in_tail(tile).after[last_item_place() % 4u], job.init, job.grid.items == 0u);
}
