// Scans, flat or segmented, and the reduction that keeps only a scan's last result.
// include scan/tile.wgsl

// Writable bindings may not overlap, so the output comes in two pieces.
@group(0) @binding(7) var<storage, read_write> out_vectors: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read_write> out_tail: array<u32>;

fn load_quad(vector: u32, by_words: bool) -> Quad {
  let bits = load_items(vector, by_words);
  var heads = vec4(0u);
  if SEGMENTED { heads = load_flags(vector, by_words) | vec4(u32(vector == 0u), 0u, 0u, 0u); }
  var quad: Quad;
  for (var k = 0u; k < 4u; k++) {  // unroll
    var part = part_of_item(bits[k]);
    if SEGMENTED {
      part = select(part, combine_parts(part_of_item(job.init), part), heads[k] * job.has_init != 0u);
    }
    quad.bits[k] = part.x;
    quad.tags[k] = part.y | heads[k];
  }
  return quad;
}

fn store(tile: u32, v: u32, results: vec4<u32>) {
  let vector = vector_of(tile, v);
  if !is_last(tile) {
    out_vectors[vector] = results;
    return;
  }
  for (var k = 0u; k < 4u; k++) {  // unroll
    if 4u * vector + k < job.grid.items {
      if tile == job.tail_tile {
        out_tail[4u * place_in_tile(v) + k] = results[k];
      } else {
        out_vectors[vector][k] = results[k];
      }
    }
  }
}

@compute @workgroup_size(UP_THREADS)
fn scan(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  scan_tile(warp, tile, true);
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    let results = results_of(tile, v, own_quads[v]);
    store(tile, v, select(results.after, results.before, job.is_exclusive != 0u));
  }
}

@compute @workgroup_size(UP_THREADS)
fn reduce(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  scan_tile(warp, tile, is_last(tile));

  let last = max(job.grid.items, 1u) - 1u;
  if is_last(tile) & (last / 4u % UP_THREADS == up_rank()) {
    let results = results_of(tile, last / 4u % TILE_VECTORS / UP_THREADS, load_quad(last / 4u, true));
    out_tail[0] = select(results.after[last % 4u], job.init, job.grid.items == 0u);
  }
}
