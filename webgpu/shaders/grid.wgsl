// What every kernel shares: its tile, and the means to agree that a missing tile's work must be done again.
//
// The planners learn the bindings, and the fields of Grid and Job, from their declarations. So each has a
// line to itself, and every field but a Job's grid is a u32. A field that a planner does not name is zero.
// include constants.wgsl

const_assert UP_THREADS == WARPS * UP_LANES;
const_assert UP_LANES == (1u << LANE_BITS) && UP_THREADS == (1u << THREAD_BITS);

// It fills a multiple of 16 bytes, as a uniform struct must.
struct Grid {
  // The arguments of an indirect dispatch.
  columns: u32,
  rows: u32,
  layers: u32,
  items: u32,
  tiles: u32,
  // How `tiles` follows a length on the device. A grid with no tile_items does not.
  tile_items: u32,
  most_tiles: u32,
  patience: u32,
  last_tile_first: u32,
  // No compiler can know that this is zero.
  zero: u32,
  spare: u32,
  second_spare: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read_write> fallbacks: atomic<u32>;
// Zero means that nothing is published. Atomics are relaxed, so each word carries its own state.
@group(0) @binding(2) var<storage, read_write> tile_states: array<atomic<u32>>;

var<workgroup> highest_bid: atomic<u32>;
var<workgroup> winning_bid: u32;

// `x` again. A compiler would keep all that it has worked out from x in registers, for the next phase to use.
// It cannot where the phases differ.
fn afresh(x: u32, phase: u32) -> u32 { return x + phase * job.grid.zero; }

// A rank with a known bound needs no checks as an index.
fn fresh_rank(phase: u32) -> u32 { return afresh(up_rank(), phase) % UP_THREADS; }

// After this, up_rank() itself is fresh.
fn forget_rank(phase: u32) { up_own_rank = afresh(up_own_rank, phase); }

// One dimension holds too few workgroups. The spare ones of the last row get a tile past the end.
fn tile_of(group: up_workgroup) -> u32 {
  let launched = group.id.y * group.count.x + group.id.x;
  return select(launched, job.grid.tiles - 1u - launched, job.grid.last_tile_first != 0u);
}

// The standard has workgroup memory start as zero, but wgpu-native leaves it dirty. A barrier must follow.
fn clear_bids() {
  if up_rank() == 0u { atomicStore(&highest_bid, 0u); }
}

// The result is uniform, so it may steer a loop that holds barriers.
fn workgroup_max(bid: u32) -> u32 {
  if bid != 0u { atomicMax(&highest_bid, bid); }
  workgroupBarrier();
  if up_rank() == 0u { winning_bid = atomicExchange(&highest_bid, 0u); }
  return workgroupUniformLoad(&winning_bid);
}

fn note_fallback() {
  if up_rank() == 0u { atomicAdd(&fallbacks, 1u); }
}
