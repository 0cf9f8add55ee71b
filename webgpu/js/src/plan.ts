// One call's checks and dispatches. All that can throw happens before the encoder gets its first command.
import type { Items, Length } from "./arguments.ts";
import { Checks, has } from "./checks.ts";
import { type Device, type Kernel, type Recipe, type ScratchUse, USAGE } from "./device.ts";
import { type Failure, firstFailure, type Guarded, guard, UpsweepError } from "./errors.ts";
import { Range } from "./range.ts";
import { constant, include } from "./shader.ts";

export interface Grid {
  items: number;
  tiles: number;
  /** If it is not zero, the grid follows a length on the device. */
  tileItems: number;
}

// Both go by the names in the shader.
export type JobFields = Record<string, number>;
export type BoundRanges = Record<string, Range>;

interface Dispatch {
  kernel: Kernel;
  job: JobFields;
  bound: BoundRanges;
}

export class Plan extends Checks {
  readonly gpu: Device;
  /** The capacity, where the length is on the device. */
  readonly items: number;
  readonly #encoder: GPUCommandEncoder;
  readonly #count?: { word: Range; isSigned: boolean };
  readonly #dispatches: Dispatch[] = [];
  readonly #verdicts: Promise<Failure | undefined>[] = [];
  #tileStates = Range.NONE;
  #copiedResult?: Range;

  constructor(verb: string, gpu: Device, encoder: GPUCommandEncoder, n: Length) {
    super(verb);
    if (!has(encoder, "beginComputePass")) this.mustBe("encoder", encoder, "a GPUCommandEncoder");
    this.gpu = gpu;
    this.#encoder = encoder;
    if (has(n, "capacity")) {
      this.items = this.#checkedItems("capacity", n.capacity);
      this.#count = {
        word: this.word("the count of onDevice", n.count),
        isSigned: this.oneOf("the type of onDevice", n.type, ["u32", "i32"]) === "i32",
      };
    } else {
      if (has(n, "heads")) this.reject("n is byFlags(…), but only scans take segments");
      if (typeof n === "object") this.mustBe("n", n, "a number, or onDevice(count, capacity)");
      this.items = this.#checkedItems("n", n);
    }
  }

  #checkedItems(name: string, given: unknown): number {
    const items = this.integer(name, given);
    const bytes = this.gpu.limits.maxStorageBufferBindingSize;
    if (4 * items > bytes) {
      this.reject(
        `${name} is ${items}, but the device's maxStorageBufferBindingSize of ${bytes} bytes allows only ` +
          `${Math.floor(bytes / 4)} items`,
      );
    }
    if (items > constant("MOST_ITEMS")) this.mustBe(name, items, "below 2^30 on WebGPU");
    return items;
  }

  #checked(name: string, given: Items, words: number, alignment: number): Range {
    const isPart = has(given, "buffer") && !ArrayBuffer.isView(given);
    const part = isPart
      ? this.fields(name, given, ["buffer", "offset", "size"])
      : { buffer: given as GPUBuffer };
    const { buffer } = part;
    if (!has(buffer, "mapAsync")) this.mustBe(isPart ? `${name}.buffer` : name, buffer, "a GPUBuffer");
    if ((buffer.usage & USAGE.storage) === 0)
      this.reject(`${name} is in a buffer that lacks GPUBufferUsage.STORAGE`);
    const offset = this.integer(`${name}.offset`, part.offset ?? 0);
    if (offset % alignment !== 0) {
      this.reject(`${name} has offset ${offset}, but the device needs a multiple of ${alignment} bytes`);
    }
    const rest = Math.max(buffer.size - offset, 0);
    const held = Math.floor(this.integer(`${name}.size`, part.size ?? rest, 0, rest) / 4);
    if (held < words) this.reject(`${name} holds ${held} items, but the shape needs ${words}`);
    return new Range(name, buffer, offset, words);
  }

  array(name: string, given: Items): Range {
    return this.#checked(name, given, this.items, this.gpu.limits.minStorageBufferOffsetAlignment);
  }

  /** A count or a total, which may be any word of its buffer. */
  word(name: string, given: Items): Range {
    return this.#checked(name, given, 1, 4);
  }

  #rejectOverlap(out: Range, other: Range, rule: string): never {
    this.reject(
      `${out.name} overlaps ${other.name}, starting ${out.offset - other.offset} bytes from it, but ${rule}`,
    );
  }

  requireApart(out: Range, ...others: Range[]): void {
    for (const other of others)
      if (out.overlaps(other)) this.#rejectOverlap(out, other, "the two must be apart");
  }

  requireSameOrApart(out: Range, input: Range): void {
    if (out.overlaps(input) && out.offset !== input.offset) {
      this.#rejectOverlap(out, input, "must be the very same items or apart");
    }
  }

  #watch<T>({ made, verdict }: Guarded<T>): T {
    this.#verdicts.push(verdict);
    return made;
  }

  scratch(use: ScratchUse, words: number): Range {
    return words === 0 ? Range.NONE : new Range(use, this.#watch(this.gpu.scratch(use, 4 * words)), 0, words);
  }

  /** The first `cleared` words start as zero. */
  useTileStates(words: number, cleared: number): void {
    this.#tileStates = this.scratch("tile states", words);
    const tiles = Math.ceil(cleared / (constant("COPIED_WORDS") * this.gpu.threads));
    this.add(
      { entryPoint: "clear", source: include("clear.wgsl") },
      { items: cleared, tiles, tileItems: 0 },
      {},
      {},
    );
  }

  /** From the last place before `word` where a binding can start, to its end. */
  #bindingTo(word: Range): Range {
    return word.from(-(word.offset % this.gpu.limits.minStorageBufferOffsetAlignment) / 4);
  }

  /** The copy ends where `destination` does. */
  #addCopy(shape: Grid, source: Range, destination: Range): void {
    const recipe = { entryPoint: "copy", source: include("copy.wgsl") };
    this.add(recipe, shape, { skip: destination.words - source.words }, { source, destination });
  }

  /** A dispatch cannot bind a buffer as an input and as an output, so such an input gives way to a copy. */
  unshared(input: Range, outputs: Range[], room: ScratchUse): Range {
    if (!outputs.some((out) => out.sharesBufferWith(input))) return input;
    const copy = this.scratch(room, this.items);
    this.#addCopy(this.tilesOf(constant("COPIED_WORDS") * this.gpu.threads), input, copy);
    return copy;
  }

  /** Where a kernel should write `word`. If no binding can start there, the call ends with a copy. */
  resultFor(word: Range): Range {
    if (this.#bindingTo(word).words === 1) return word;
    this.#copiedResult = word;
    return this.scratch("result", 1);
  }

  /** At least one tile, even for no items. */
  tilesOf(tileItems: number, mostTiles = Infinity): Grid {
    const tiles = Math.min(Math.max(Math.ceil(this.items / tileItems), 1), mostTiles);
    return { items: this.items, tiles, tileItems };
  }

  #prepare(
    recipe: Recipe,
    { items, tiles, tileItems }: Grid,
    fields: JobFields,
    given: BoundRanges,
  ): Dispatch {
    const widest = this.gpu.limits.maxComputeWorkgroupsPerDimension;
    const rows = Math.ceil(tiles / widest);
    const job = {
      ...fields,
      columns: Math.ceil(tiles / rows),
      rows,
      layers: 1,
      items,
      tiles,
      tile_items: this.#count === undefined ? 0 : tileItems,
      most_tiles: tiles,
      patience: this.gpu.patience,
      last_tile_first: Number(this.gpu.lastTileFirst),
    };
    const kernel = this.gpu.compile(recipe);
    this.#verdicts.push(kernel.verdict);
    const fallbacks = new Range("", this.gpu.fallbackCounter, 0, 1);
    const bound: BoundRanges = { ...given, fallbacks, tile_states: this.#tileStates };
    for (const { name, type } of kernel.bindings) {
      // A binding cannot be empty. No kernel leaves out more than one output.
      if (type !== "uniform" && !bound[name]?.words) {
        bound[name] = this.scratch(type === "storage" ? "no output" : "no input", 4);
      }
    }
    return { kernel, job, bound };
  }

  add(recipe: Recipe, shape: Grid, job: JobFields, bound: BoundRanges): void {
    this.#dispatches.push(this.#prepare(recipe, shape, job, bound));
  }

  #uploadJobs(steps: Dispatch[]): Range {
    const jobs = steps.map(({ kernel, job }) => kernel.jobFields.map((name) => job[name] ?? 0));
    const buffer = this.#watch(this.gpu.bufferOfJobs(jobs));
    const stride = constant("WIDEST_ALIGNMENT");
    for (const [i, { bound }] of steps.entries()) bound.job = new Range("", buffer, i * stride, stride / 4);
    return new Range("", buffer, 0, buffer.size / 4);
  }

  #fitGridsTo({ word, isSigned }: { word: Range; isSigned: boolean }, jobs: Range): void {
    const count = this.#bindingTo(word);
    const fit = this.#prepare(
      { entryPoint: "fit_grids", source: include("length.wgsl") },
      { items: this.items, tiles: 1, tileItems: 0 },
      {
        count_word: count.words - 1,
        is_signed: Number(isSigned),
        most_columns: this.gpu.limits.maxComputeWorkgroupsPerDimension,
      },
      { count, jobs },
    );
    this.#uploadJobs([fit]);
    this.#dispatches.unshift(fit);
  }

  #encode(): void {
    const device = this.gpu.handle;
    const bind = ({ kernel, bound }: Dispatch): GPUBindGroup => {
      const entries = kernel.bindings.map(({ name, index }) => ({
        binding: index,
        resource: bound[name].binding(),
      }));
      return device.createBindGroup({ label: this.verb, layout: kernel.layout, entries });
    };
    const groups = this.#dispatches.map(bind);

    const pass = this.#encoder.beginComputePass({ label: this.verb });
    for (const [i, { kernel, job, bound }] of this.#dispatches.entries()) {
      pass.setPipeline(kernel.pipeline);
      pass.setBindGroup(0, groups[i]);
      if (job.tile_items !== 0) {
        pass.dispatchWorkgroupsIndirect(bound.job.binding().buffer, bound.job.offset);
      } else {
        pass.dispatchWorkgroups(job.columns, job.rows);
      }
    }
    pass.end();
  }

  /** Records the dispatches. The promise settles once the device has judged all that the call made. */
  record(): Promise<void> {
    if (this.#copiedResult !== undefined) {
      const oneWord = { items: 1, tiles: 1, tileItems: 0 };
      this.#addCopy(oneWord, this.scratch("result", 1), this.#bindingTo(this.#copiedResult));
    }
    const jobs = this.#uploadJobs(this.#dispatches);
    if (this.#count !== undefined) this.#fitGridsTo(this.#count, jobs);
    // An invalid pipeline would take the user's other commands with it.
    if (!this.#dispatches.some(({ kernel }) => kernel.hasFailed)) {
      const cause = "the device rejects a buffer or the encoder";
      this.#watch(guard(this.gpu.handle, cause, "bad_argument", () => this.#encode()));
    }
    return firstFailure(this.#verdicts).then((failure) => {
      if (failure !== undefined) throw new UpsweepError(this.verb, failure.message, failure.kind);
    });
  }
}
