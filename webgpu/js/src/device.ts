// What a context keeps between calls: its settled options, compiled kernels and scratch buffers.
import type { ContextOptions } from "./arguments.ts";
import { Checks, has } from "./checks.ts";
import { type ErrorKind, type Failure, firstFailure, type Guarded, guard, guardShader } from "./errors.ts";
import { type Binding, bindingsIn, constant, declare, expand, include, jobFieldsIn } from "./shader.ts";
import { withNamesApart } from "./users_names.ts";

// The standard fixes these. Outside browsers, the globals that name them may be missing.
export const USAGE = { copySource: 0x4, uniform: 0x40, storage: 0x80, indirect: 0x100 };
const COMPUTE_STAGE = 0x4;

export interface Recipe {
  entryPoint: string;
  /** Declarations and includes. */
  source: string;
  /** It goes first and is not expanded, so that an error in it has the user's line numbers. */
  usersSource?: string;
}

export interface Kernel {
  pipeline: GPUComputePipeline;
  layout: GPUBindGroupLayout;
  bindings: Binding[];
  jobFields: string[];
  verdict: Promise<Failure | undefined>;
  hasFailed: boolean;
}

export type ScratchUse =
  | "tile states"
  | "first copy"
  | "second copy"
  | "spare keys"
  | "spare values"
  | "result"
  | "no input"
  | "no output";

/** Zero leaves the choice to the library, as in C++. */
function isChosen(size: number | undefined): boolean {
  return size !== undefined && size !== 0;
}

function powersOfTwo(least: number, most: number): number[] {
  return least > most ? [] : [least, ...powersOfTwo(2 * least, most)];
}

function settleLanes(check: Checks, given: number | undefined, limits: GPUSupportedLimits): number {
  const choices = powersOfTwo(constant("LEAST_LANES"), constant("MOST_LANES"));
  const most = Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  const warps = constant("WARPS");
  const widest = choices.findLast((lanes) => warps * lanes <= most) ?? choices[0];
  const lanes = check.oneOf("options.lanes", isChosen(given) ? given : widest, choices);
  if (warps * lanes > most) {
    check.reject(
      `options.lanes is ${lanes}, which needs workgroups of ${warps * lanes}, but the device allows ${most}`,
    );
  }
  return lanes;
}

export class Device {
  readonly handle: GPUDevice;
  readonly limits: GPUSupportedLimits;
  readonly usesSubgroups: boolean;
  readonly lanes: number;
  readonly threads: number;
  readonly patience: number;
  readonly lastTileFirst: boolean;
  readonly scanItemsPerThread?: number;
  readonly sortKeysPerThread?: number;
  readonly fallbackCounter: GPUBuffer;
  readonly #kernels = new Map<string, Kernel>();
  readonly #scratch = new Map<ScratchUse, Guarded<GPUBuffer>>();
  readonly #jobs = new Map<string, Guarded<GPUBuffer>>();

  constructor(handle: GPUDevice, options: ContextOptions) {
    const check: Checks = new Checks("Context");
    if (!has(handle, "createComputePipeline")) check.mustBe("device", handle, "a GPUDevice");
    const { emulateSubgroups, lanes, patience, lastTileFirst, scanItemsPerThread, sortKeysPerThread } =
      check.fields("options", options, [
        "emulateSubgroups",
        "lanes",
        "patience",
        "lastTileFirst",
        "scanItemsPerThread",
        "sortKeysPerThread",
      ]);
    this.handle = handle;
    this.limits = handle.limits;
    this.usesSubgroups =
      !check.flag("options.emulateSubgroups", emulateSubgroups) &&
      handle.features.has("subgroups") &&
      globalThis.navigator?.gpu?.wgslLanguageFeatures?.has("subgroup_id") === true;
    this.lanes = settleLanes(check, lanes, handle.limits);
    this.threads = constant("WARPS") * this.lanes;
    this.patience = check.integer(
      "options.patience",
      patience ?? constant("DEFAULT_PATIENCE"),
      0,
      2 ** 31 - 1,
    );
    this.lastTileFirst = check.flag("options.lastTileFirst", lastTileFirst);
    if (isChosen(scanItemsPerThread)) {
      const choices = powersOfTwo(constant("SCAN_LEAST_ITEMS"), constant("SCAN_MOST_ITEMS"));
      this.scanItemsPerThread = check.oneOf("options.scanItemsPerThread", scanItemsPerThread, choices);
    }
    if (isChosen(sortKeysPerThread)) {
      const [least, most] = [constant("SORT_LEAST_KEYS"), constant("SORT_MOST_KEYS")];
      this.sortKeysPerThread = check.integer("options.sortKeysPerThread", sortKeysPerThread, least, most);
    }
    this.fallbackCounter = handle.createBuffer({
      label: "upsweep",
      size: 4,
      usage: USAGE.storage | USAGE.copySource,
    });
  }

  /** A row is a word for each thread. */
  #workgroupBytes(rows: number): number {
    return 4 * (rows + constant("MAILBOX_ROWS")) * this.threads + constant("SPARE_BYTES");
  }

  hasWorkgroupMemory(rows: number): boolean {
    return this.#workgroupBytes(rows) <= this.limits.maxComputeWorkgroupStorageSize;
  }

  /** `option` is the one that asks for so much. */
  requireWorkgroupMemory(check: Checks, option: string, rows: number): void {
    if (this.hasWorkgroupMemory(rows)) return;
    check.reject(
      `options.${option} needs ${this.#workgroupBytes(rows)} bytes of workgroup memory, but the device's ` +
        `maxComputeWorkgroupStorageSize is ${this.limits.maxComputeWorkgroupStorageSize}`,
    );
  }

  /** The layer and `source` expanded, after what must come first in a module. */
  withSubgroupLayer(threads: number, source = "", usersSource = ""): { code: string; ours: string } {
    const ours = expand(
      declare({ UP_LANES: this.lanes, UP_THREADS: threads }) +
        include(this.usesSubgroups ? "subgroup/native.wgsl" : "subgroup/emulated.wgsl") +
        include("subgroup/common.wgsl") +
        source,
    );
    return {
      code: `${this.usesSubgroups ? "enable subgroups; " : ""}${withNamesApart(usersSource, ours)}\n${ours}`,
      ours,
    };
  }

  compile(recipe: Recipe): Kernel {
    const key = JSON.stringify(recipe);
    const kernel = this.#kernels.get(key) ?? this.#build(recipe);
    this.#kernels.set(key, kernel);
    return kernel;
  }

  #build({ entryPoint, source, usersSource }: Recipe): Kernel {
    const device = this.handle;
    const label = `upsweep ${entryPoint}`;
    const bits = declare({ LANE_BITS: Math.log2(this.lanes), THREAD_BITS: Math.log2(this.threads) });
    const { code, ours } = this.withSubgroupLayer(this.threads, bits + source, usersSource);
    const [cause, kind]: [string, ErrorKind] =
      usersSource === undefined
        ? ["the device cannot build its shader", "device"]
        : ["options.op does not compile as fn op(earlier: T, later: T) -> T", "bad_argument"];
    const module = guardShader(device, cause, kind, { label, code });

    const bindings = bindingsIn(ours);
    const entries = bindings.map(({ index, type }) => ({
      binding: index,
      visibility: COMPUTE_STAGE,
      buffer: { type },
    }));
    const built = guard(device, "the device cannot build its pipeline", "device", () => {
      const layout = device.createBindGroupLayout({ label, entries });
      const pipeline = device.createComputePipeline({
        label,
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module: module.made, entryPoint },
      });
      return { layout, pipeline };
    });
    const verdict = firstFailure([module.verdict, built.verdict]);
    const kernel = { ...built.made, bindings, jobFields: jobFieldsIn(ours), verdict, hasFailed: false };
    verdict.then((failure) => {
      kernel.hasFailed = failure !== undefined;
    });
    return kernel;
  }

  /** Makes a buffer, and keeps it under `key` unless the device refuses it. */
  #keep<Key>(kept: Map<Key, Guarded<GPUBuffer>>, key: Key, wanted: GPUBufferDescriptor): Guarded<GPUBuffer> {
    const cause = `the device cannot give ${wanted.size} bytes of scratch memory`;
    const buffer = guard(this.handle, cause, "no_memory", () =>
      this.handle.createBuffer({ label: "upsweep", ...wanted }),
    );
    kept.set(key, buffer);
    buffer.verdict.then((failure) => {
      if (failure !== undefined && kept.get(key) === buffer) kept.delete(key);
    });
    return buffer;
  }

  /**
   * Other jobs get another buffer, since a write through the queue would overtake calls that are not yet
   * submitted. The same jobs get the same one, since an upload can take longer than a small call.
   */
  bufferOfJobs(jobs: number[][]): Guarded<GPUBuffer> {
    const key = jobs.join(";");
    const known = this.#jobs.get(key);
    if (known !== undefined) return known;
    if (this.#jobs.size === constant("MOST_KEPT_JOBS")) this.#jobs.clear();
    const stride = constant("WIDEST_ALIGNMENT");
    const usage = USAGE.uniform | USAGE.storage | USAGE.indirect;
    const buffer = this.#keep(this.#jobs, key, { size: stride * jobs.length, usage, mappedAtCreation: true });
    const words = new Uint32Array(buffer.made.getMappedRange());
    for (const [i, job] of jobs.entries()) words.set(job, (i * stride) / 4);
    buffer.made.unmap();
    return buffer;
  }

  /** Calls can share these, since a queue runs one call's commands after another's. */
  scratch(use: ScratchUse, bytes: number): Guarded<GPUBuffer> {
    const old = this.#scratch.get(use);
    if (old !== undefined && old.made.size >= bytes) return old;
    // Recorded commands may need the old buffer, so only the garbage collector frees it. Growing by half
    // bounds what waits for that.
    const roomy = Math.min(4 * Math.ceil((1.5 * (old?.made.size ?? 0)) / 4), this.limits.maxBufferSize);
    return this.#keep(this.#scratch, use, { size: Math.max(bytes, roomy), usage: USAGE.storage });
  }

  destroyScratch(): void {
    for (const { made } of this.#scratch.values()) made.destroy();
    this.#scratch.clear();
  }
}
