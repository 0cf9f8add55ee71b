// Fits the grids of a call's other dispatches to a length that is on the device.
// include grid.wgsl

// The grid's items are the capacity.
struct Job {
  grid: Grid,
  count_word: u32,
  is_signed: u32,
  most_columns: u32,
}

struct AnyJob {
  @size(WIDEST_ALIGNMENT) grid: Grid,
}

@group(0) @binding(3) var<storage> count: array<u32>;
@group(0) @binding(4) var<storage, read_write> jobs: array<AnyJob>;

fn divide_up(a: u32, b: u32) -> u32 { return (a + b - 1u) / b; }

// A call has fewer dispatches than a workgroup has threads.
@compute @workgroup_size(UP_THREADS)
fn fit_grids(@builtin(local_invocation_index) thread: u32) {
  if thread >= arrayLength(&jobs) { return; }
  var grid = jobs[thread].grid;
  if grid.tile_items == 0u { return; }
  let bits = count[job.count_word];
  grid.items = select(min(bits, job.grid.items), 0u, (job.is_signed != 0u) & (bitcast<i32>(bits) < 0));
  // One tile runs even for no items, to write a total or a count.
  grid.tiles = clamp(divide_up(grid.items, grid.tile_items), 1u, grid.most_tiles);
  grid.rows = divide_up(grid.tiles, job.most_columns);
  grid.columns = divide_up(grid.tiles, grid.rows);
  jobs[thread].grid = grid;
}
