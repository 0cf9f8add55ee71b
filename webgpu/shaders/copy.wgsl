// Copies words. Unlike copyBufferToBuffer, it asks for no usage but storage.
// include grid.wgsl

struct Job {
  grid: Grid,
  // The words at the start of the destination that stay as they are.
  skip: u32,
}

@group(0) @binding(3) var<storage> source: array<u32>;
@group(0) @binding(4) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(UP_THREADS)
fn copy(group: up_workgroup, @builtin(local_invocation_index) thread: u32) {
  let tile = tile_of(group);
  if (tile >= job.grid.tiles) | (job.grid.items == 0u) { return; }
  let first = tile * COPIED_WORDS * UP_THREADS + thread;
  var words: array<u32, COPIED_WORDS>;
  for (var w = 0u; w < COPIED_WORDS; w++) {  // unroll
    words[w] = source[min(first + w * UP_THREADS, job.grid.items - 1u)];
  }
  for (var w = 0u; w < COPIED_WORDS; w++) {  // unroll
    let i = first + w * UP_THREADS;
    if i < job.grid.items { destination[job.skip + i] = words[w]; }
  }
}
