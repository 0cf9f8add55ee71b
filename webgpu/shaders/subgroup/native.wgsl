// Warps cut from the adapter's subgroups. A pipeline learns their shape only when it runs, and goes through
// workgroup memory if they are narrower than a warp, or not full. Browsers need `enable subgroups;` first.

struct up_workgroup {
  @builtin(workgroup_id) id: vec3<u32>,
  @builtin(num_workgroups) count: vec3<u32>,
  @builtin(subgroup_size) hardware_lanes: u32,
  @builtin(num_subgroups) subgroups: u32,
}

struct up_invocation {
  @builtin(local_invocation_index) index: u32,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) hardware_lane: u32,
}

// Nothing ties local_invocation_index to the lanes, so full subgroups give the ranks themselves.
fn up_join(group: up_workgroup, invocation: up_invocation) -> up_warp {
  let are_full = group.subgroups * group.hardware_lanes == UP_THREADS;
  let by_lanes = invocation.subgroup * group.hardware_lanes + invocation.hardware_lane;
  up_own_rank = select(invocation.index, by_lanes, are_full);
  return up_warp(select(0u, group.hardware_lanes, are_full));
}

fn up_first_hardware_lane(warp: up_warp) -> u32 {
  return up_rank() & (warp.hardware_lanes - 1u) & ~(UP_LANES - 1u);
}

fn up_fetch(warp: up_warp, x: u32, source: u32) -> u32 {
  if !up_in_hardware(warp) { return up_fetch_in_memory(x, source); }
  return subgroupShuffle(x, up_first_hardware_lane(warp) + source);
}

fn up_ballot(warp: up_warp, p: bool) -> u32 {
  if !up_in_hardware(warp) { return up_ballot_in_memory(p); }
  let first = up_first_hardware_lane(warp);
  return (subgroupBallot(p)[first / 32u] >> (first % 32u)) & (0xffffffffu >> (32u - UP_LANES));
}

fn up_exclusive_sum(warp: up_warp, x: u32) -> u32 {
  if !up_in_hardware(warp) { return up_sum_in_memory(x, up_lane()); }
  let in_subgroup = subgroupExclusiveAdd(x);
  return in_subgroup - subgroupShuffle(in_subgroup, up_first_hardware_lane(warp));
}
