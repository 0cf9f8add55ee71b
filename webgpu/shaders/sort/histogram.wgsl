// One read of the keys counts the digit values of every pass.
// include sort/digits.wgsl

var<workgroup> counts: array<array<atomic<u32>, RADIX>, MOST_PASSES>;

fn count_key(key: u32) {
  let bits = (shifted_key(key) ^ (job.flip >> job.shift)) & job.mask;
  for (var p = 0u; p < MOST_PASSES; p++) {  // unroll
    atomicAdd(&counts[p][(bits >> (p * THREAD_BITS)) % RADIX], 1u);
  }
}

// Each workgroup takes many steps, so that few counts go through the device's atomics.
@compute @workgroup_size(UP_THREADS)
fn count_digits(group: up_workgroup, @builtin(local_invocation_index) thread: u32) {
  let share = tile_of(group);
  if share >= job.grid.tiles { return; }
  for (var p = 0u; p < MOST_PASSES; p++) { atomicStore(&counts[p][thread], 0u); }
  workgroupBarrier();

  let step = COUNTED_KEYS * UP_THREADS;
  var first = share * step + thread;
  for (; first + step - UP_THREADS < job.grid.items; first += job.grid.tiles * step) {
    var keys: array<u32, COUNTED_KEYS>;
    for (var k = 0u; k < COUNTED_KEYS; k++) {  // unroll
      keys[k] = keys_in[first + k * UP_THREADS];
    }
    for (var k = 0u; k < COUNTED_KEYS; k++) {  // unroll
      count_key(keys[k]);
    }
  }
  for (; first < job.grid.items; first += UP_THREADS) { count_key(keys_in[first]); }
  workgroupBarrier();

  for (var p = 0u; p < MOST_PASSES; p++) {
    atomicAdd(&tile_states[p * RADIX + thread], atomicLoad(&counts[p][thread]));
  }
  // The first pass's table.
  for (var tile = share; tile * TILE_KEYS < job.grid.items; tile += job.grid.tiles) {
    atomicStore(&tile_states[(MOST_PASSES + tile) * RADIX + thread], 0u);
  }
}
