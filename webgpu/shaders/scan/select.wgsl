// Compaction: a sum of the flags gives each kept item its place. The job's init is 0.
// include scan/tile.wgsl

@group(0) @binding(7) var<storage, read_write> kept_items: array<u32>;
@group(0) @binding(8) var<storage, read_write> kept_count: u32;

fn load_quad(vector: u32, by_words: bool) -> Quad {
  let is_real = 4u * vector + vec4(0u, 1u, 2u, 3u) < vec4(job.grid.items);
  return Quad(select(vec4(0u), load_flags(vector, by_words), is_real | vec4(!by_words)), vec4(0u));
}

@compute @workgroup_size(UP_THREADS)
fn select_flagged(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  scan_tile(warp, tile, true);

  for (var v = 0u; v < VECTORS; v++) {  // unroll
    let items = load_items(vector_of(tile, v), is_last(tile));
    let places = results_of(tile, v, own_quads[v]);
    for (var k = 0u; k < 4u; k++) {  // unroll
      if places.after[k] != places.before[k] { kept_items[places.before[k]] = items[k]; }
    }
  }
  if is_last(tile) & (up_rank() == 0u) { kept_count = part_at(leaf_slot(TILE_VECTORS)).x; }
}
