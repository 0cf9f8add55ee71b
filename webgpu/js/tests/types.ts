// The installed declarations must allow the right calls, and refuse the wrong ones.
import { byFlags, Context, deviceDescriptor, type ErrorKind, onDevice, UpsweepError } from "upsweep";

export async function use(adapter: GPUAdapter, e: GPUCommandEncoder, a: GPUBuffer): Promise<ErrorKind> {
  const gpu = new Context(await adapter.requestDevice(deviceDescriptor(adapter)), { lanes: 16 });
  const n = onDevice({ buffer: a, offset: 4 }, 9, "i32");
  await gpu.exclusiveScan(e, a, a, byFlags(a, n), { type: "u32", op: { wgsl: "" }, init: 0 });
  await gpu.sortPairs(e, a, a, a, a, n, { type: "i32", descending: true, bits: [0, 8] });
  // @ts-expect-error: the type is needed
  await gpu.sort(e, a, a, 9, {});
  // @ts-expect-error: no such operator
  await gpu.reduce(e, a, a, 9, { type: "f32", op: "mean" });
  // @ts-expect-error: only scans have segments
  await gpu.reduce(e, a, a, byFlags(a, 9), { type: "f32" });
  // @ts-expect-error: items are on the device
  await gpu.selectFlagged(e, new Uint32Array(9), a, a, a, 9);
  return new UpsweepError("", "").kind;
}
