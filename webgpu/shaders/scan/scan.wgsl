// Scans, flat or segmented, and the reduction that keeps only a scan's last result.
// include scan/tile.wgsl

// Writable bindings may not overlap, so the output comes in two pieces.
@group(0) @binding(7) var<storage, read_write> out_vectors: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read_write> out_tail: array<u32>;

// A scan in place follows a reduction that has published every total, so it never needs another tile's items.
fn load_from_output(vector: u32, by_words: bool) -> vec4<u32> {
  if !by_words { return out_vectors[clamped_vector(vector)]; }
  if vector < job.bound_vectors { return out_vectors[vector]; }
  let at = places_of(vector) - 4u * job.bound_vectors;
  return vec4(out_tail[at.x], out_tail[at.y], out_tail[at.z], out_tail[at.w]);
}

fn load_quad(vector: u32, by_words: bool) -> Quad {
  var bits: vec4<u32>;
  if IN_PLACE { bits = load_from_output(vector, by_words); } else { bits = load_items(vector, by_words); }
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

fn wanted_results(results: Results) -> vec4<u32> { return select(results.after, results.before, job.is_exclusive != 0u); }

fn store_tail(results: vec4<u32>) {
  let vector = own_tail_vector();
  for (var k = 0u; k < 4u; k++) {  // unroll
    if 4u * vector + k < job.grid.items {
      if vector < job.bound_vectors {
        out_vectors[vector][k] = results[k];
      } else {
        out_tail[4u * (vector - job.bound_vectors) + k] = results[k];
      }
    }
  }
}

@compute @workgroup_size(UP_THREADS)
fn scan(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  load_tile(warp, tile);
  scan_tile(warp, tile, true);

  let rank = fresh_rank(1u);
  for (var v = 0u; v < VECTORS; v++) {  // unroll
    let vector = tile * TILE_VECTORS + rank + v * UP_THREADS;
    let results = wanted_results(own_results(warp, tile, v, rank));
    if vector < whole_vectors() { out_vectors[vector] = results; }
  }
  if has_tail_vector(tile) { store_tail(wanted_results(results_in_tail(tile))); }
}

@compute @workgroup_size(UP_THREADS)
fn reduce(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  load_tile(warp, tile);
  scan_tile(warp, tile, is_last(tile));
  if has_last_item(tile) { out_tail[0] = total_of_array(tile); }
}
