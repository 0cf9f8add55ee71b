// Zeroes a call's tile states, in the same compute pass as the kernels that use them.
// include grid.wgsl

struct Job {
  grid: Grid,
}

@compute @workgroup_size(UP_THREADS)
fn clear(group: up_workgroup, @builtin(local_invocation_index) thread: u32) {
  let tile = tile_of(group);
  if tile >= job.grid.tiles { return; }
  for (var w = 0u; w < COPIED_WORDS; w++) {  // unroll
    let i = (tile * COPIED_WORDS + w) * UP_THREADS + thread;
    if i < job.grid.items { atomicStore(&tile_states[i], 0u); }
  }
}
