// One read of the keys gives, for every pass, the place where each digit value's keys start.
// include sort/digits.wgsl

var<workgroup> counts: array<atomic<u32>, MOST_PASSES * RADIX>;

// Each workgroup takes many tiles, so that few counts go through the device's atomics.
@compute @workgroup_size(UP_THREADS)
fn count_digits(group: up_workgroup, @builtin(local_invocation_index) thread: u32) {
  let share = tile_of(group);
  if share >= job.grid.tiles { return; }
  for (var place = thread; place < MOST_PASSES * RADIX; place += RADIX) { atomicStore(&counts[place], 0u); }
  workgroupBarrier();
  let step = COUNTED_KEYS * UP_THREADS;
  for (var first = share * step + thread; first < job.grid.items; first += job.grid.tiles * step) {
    var keys: array<u32, COUNTED_KEYS>;
    for (var k = 0u; k < COUNTED_KEYS; k++) {  // unroll
      keys[k] = keys_in[min(first + k * UP_THREADS, job.grid.items - 1u)];
    }
    for (var k = 0u; k < COUNTED_KEYS; k++) {  // unroll
      if first + k * UP_THREADS < job.grid.items {
        let bits = sorted_bits(keys[k]);
        for (var p = 0u; p < MOST_PASSES; p++) {  // unroll
          atomicAdd(&counts[p * RADIX + (bits >> (p * THREAD_BITS)) % RADIX], 1u);
        }
      }
    }
  }
  workgroupBarrier();
  for (var place = thread; place < MOST_PASSES * RADIX; place += RADIX) {
    atomicAdd(&tile_states[place], atomicLoad(&counts[place]));
  }
  // The first pass's table.
  for (var tile = share; tile * TILE_KEYS < job.grid.items; tile += job.grid.tiles) {
    atomicStore(&tile_states[(MOST_PASSES + tile) * RADIX + thread], 0u);
  }
}

// One workgroup for each pass.
@compute @workgroup_size(UP_THREADS)
fn find_starts(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let pass_index = tile_of(group);
  if pass_index >= job.grid.tiles { return; }
  let place = pass_index * RADIX + up_rank();
  atomicStore(&tile_states[place], sum_of_lower_digits(warp, atomicLoad(&tile_states[place])));
}
