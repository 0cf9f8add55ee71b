// Scans, reductions, compaction and radix sort on your own WebGPU device.
export * from "./arguments.ts";
export { Context, deviceDescriptor } from "./context.ts";
export { type ErrorKind, UpsweepError } from "./errors.ts";
