// The verbs. Each adds commands to an encoder, and never submits or waits.
import type { ByFlags, ContextOptions, Items, Length, ScanOptions, SortOptions } from "./arguments.ts";
import { Checks, has } from "./checks.ts";
import { Device } from "./device.ts";
import { Plan } from "./plan.ts";
import { Range } from "./range.ts";
import { scan, selectFlagged } from "./scan.ts";
import { sort } from "./sort.ts";

/** What to give `adapter.requestDevice`, for the fastest kernels and the longest arrays. */
export function deviceDescriptor(adapter: GPUAdapter): {
  requiredFeatures: GPUFeatureName[];
  requiredLimits: Record<string, number>;
} {
  if (!has(adapter, "requestDevice"))
    new Checks("deviceDescriptor").mustBe("adapter", adapter, "a GPUAdapter");
  const names = [
    "maxComputeWorkgroupStorageSize",
    "maxComputeInvocationsPerWorkgroup",
    "maxComputeWorkgroupSizeX",
    "maxStorageBufferBindingSize",
    "maxBufferSize",
  ] as const;
  return {
    requiredFeatures: adapter.features.has("subgroups") ? ["subgroups"] : [],
    requiredLimits: Object.fromEntries(names.map((name) => [name, adapter.limits[name]])),
  };
}

/**
 * Your device, with the pipelines and the scratch memory that Upsweep keeps on it. Keep one for long.
 *
 * A verb throws an `UpsweepError` for bad input, before it records anything. Its promise rejects with one if
 * the device reports an error later. The promise does not wait for the commands to run, and you need not
 * await it before you submit them.
 */
export class Context {
  readonly #gpu: Device;

  constructor(device: GPUDevice, options: ContextOptions = {}) {
    this.#gpu = new Device(device, options);
  }

  /** Running results, each with its own item. */
  inclusiveScan(
    encoder: GPUCommandEncoder,
    input: Items,
    output: Items,
    shape: Length | ByFlags,
    options: ScanOptions,
  ): Promise<void> {
    return this.#scan("inclusive", encoder, { input, output }, shape, options);
  }

  /** Running results, each of the items before its own. */
  exclusiveScan(
    encoder: GPUCommandEncoder,
    input: Items,
    output: Items,
    shape: Length | ByFlags,
    options: ScanOptions,
  ): Promise<void> {
    return this.#scan("exclusive", encoder, { input, output }, shape, options);
  }

  /** One result, with the bits of the last running result. */
  reduce(
    encoder: GPUCommandEncoder,
    input: Items,
    output: Items,
    n: Length,
    options: ScanOptions,
  ): Promise<void> {
    return scan(new Plan("reduce", this.#gpu, encoder, n), "reduce", { input, output }, options);
  }

  /** Keeps, in order, the items whose flag is not zero. Entries of `output` past the count are untouched. */
  selectFlagged(
    encoder: GPUCommandEncoder,
    input: Items,
    flags: Items,
    output: Items,
    count: Items,
    n: Length,
  ): Promise<void> {
    return selectFlagged(new Plan("selectFlagged", this.#gpu, encoder, n), { input, flags, output, count });
  }

  /** Among floats, -0 equals +0, and all NaNs tie above infinity. Ties keep their input order. */
  sort(
    encoder: GPUCommandEncoder,
    input: Items,
    output: Items,
    n: Length,
    options: SortOptions,
  ): Promise<void> {
    const call = new Plan("sort", this.#gpu, encoder, n);
    const from = { keys: call.array("input", input), values: Range.NONE };
    return sort(call, from, { keys: call.array("output", output), values: Range.NONE }, options);
  }

  /** Sorts as `sort` does, and each value goes with its key. */
  sortPairs(
    encoder: GPUCommandEncoder,
    keys: Items,
    values: Items,
    keysOut: Items,
    valuesOut: Items,
    n: Length,
    options: SortOptions,
  ): Promise<void> {
    const call = new Plan("sortPairs", this.#gpu, encoder, n);
    const from = { keys: call.array("keys", keys), values: call.array("values", values) };
    const to = { keys: call.array("keysOut", keysOut), values: call.array("valuesOut", valuesOut) };
    return sort(call, from, to, options);
  }

  /** Whether shaders may use the device's subgroups. Each does if it finds them full, and as wide as a warp. */
  get usesSubgroups(): boolean {
    return this.#gpu.usesSubgroups;
  }

  /** One u32, to bind or copy from: how many times a workgroup has done another tile's work. */
  get fallbackCounter(): GPUBuffer {
    return this.#gpu.fallbackCounter;
  }

  /** WGSL that declares the subgroup layer for workgroups of `threads`. It goes first in your shader. */
  subgroupSource(threads: number): string {
    const check = new Checks("subgroupSource");
    const isPowerOfTwo = Number.isInteger(Math.log2(check.integer("threads", threads, this.#gpu.lanes)));
    if (!isPowerOfTwo) check.mustBe("threads", threads, "a power of two");
    return this.#gpu.withSubgroupLayer(threads).code;
  }

  /** Frees the scratch memory at once. Submit first: commands that are only recorded become invalid. */
  destroyScratch(): void {
    this.#gpu.destroyScratch();
  }

  #scan(
    kind: "inclusive" | "exclusive",
    encoder: GPUCommandEncoder,
    items: { input: Items; output: Items },
    shape: Length | ByFlags,
    options: ScanOptions,
  ): Promise<void> {
    const [given, n] = has(shape, "heads") ? [{ ...items, heads: shape.heads }, shape.n] : [items, shape];
    return scan(new Plan(`${kind}Scan`, this.#gpu, encoder, n), kind, given, options);
  }
}
