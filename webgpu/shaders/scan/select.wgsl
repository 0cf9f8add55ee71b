// Compaction: a sum of the flags gives each kept item its place. The job's init is 0.
// include scan/tile.wgsl

@group(0) @binding(7) var<storage, read_write> kept_items: array<u32>;
@group(0) @binding(8) var<storage, read_write> kept_count: u32;

fn load_quad(vector: u32, by_words: bool) -> Quad { return Quad(load_flags(vector, by_words), vec4(0u)); }

fn keep_flagged(items: vec4<u32>, places: Results, real_items: u32) {
  for (var k = 0u; k < 4u; k++) {  // unroll
    if (k < real_items) & (places.after[k] != places.before[k]) { kept_items[places.before[k]] = items[k]; }
  }
}

@compute @workgroup_size(UP_THREADS)
fn select_flagged(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  load_tile(warp, tile);
  // The flags wait as bits, so that more tiles can wait at once.
  const_assert VECTORS <= 16u;
  var flags = vec2<u32>();
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    flags[v / 8u] |= dot(own_quads[v].bits, vec4(1u, 2u, 4u, 8u)) << (v % 8u * 4u);
  }
  scan_tile(warp, tile, true);

  let rank = fresh_rank(1u);
  var items: array<vec4<u32>, VECTORS>;
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    items[v] = load_items(tile * TILE_VECTORS + rank + v * UP_THREADS, false);
  }
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    let vector = tile * TILE_VECTORS + rank + v * UP_THREADS;
    own_quads[v].bits = (vec4(afresh(flags[v / 8u], 1u) >> (v % 8u * 4u)) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u);
    let real_items = select(0u, 4u, vector < whole_vectors());
    keep_flagged(items[v], own_results(warp, tile, v, rank), real_items);
  }
  if has_tail_vector(tile) {
    keep_flagged(load_items(own_tail_vector(), true), results_in_tail(tile), job.grid.items - 4u * own_tail_vector());
  }
  if has_last_item(tile) { kept_count = total_of_array(tile); }
}
