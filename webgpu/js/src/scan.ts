// The verbs that run on the tile engine: scans, reduce and select.
import type { Items, ItemType, Operator, ScanOptions } from "./arguments.ts";
import { has } from "./checks.ts";
import type { Recipe } from "./device.ts";
import type { BoundRanges, Grid, JobFields, Plan } from "./plan.ts";
import { Range } from "./range.ts";
import { constant, declare, include } from "./shader.ts";

type BuiltIn = Extract<Operator, string>;

const TYPES = {
  u32: { array: Uint32Array, lowest: 0, highest: 2 ** 32 - 1 },
  i32: { array: Int32Array, lowest: -(2 ** 31), highest: 2 ** 31 - 1 },
  f32: { array: Float32Array, lowest: -Infinity, highest: Infinity },
};

function identitiesOf(type: ItemType): Partial<Record<BuiltIn, number>> {
  const arithmetic = { plus: 0, times: 1, minimum: TYPES[type].highest, maximum: TYPES[type].lowest };
  return type === "f32" ? arithmetic : { ...arithmetic, bit_and: -1, bit_or: 0, bit_xor: 0 };
}

interface TileKernel {
  file: string;
  bestItems: number;
  type: ItemType;
  op: Operator;
  isSegmented: boolean;
}

function hasExponent({ type, op }: TileKernel): boolean {
  return type === "f32" && op === "times";
}

function vectorsPerThread(call: Plan, wanted: TileKernel): number {
  const rows = (items: number) => items / 8 + constant("SCAN_SPARE_ROWS");
  let items = call.gpu.scanItemsPerThread;
  if (items === undefined) {
    items = wanted.bestItems;
    while (items > constant("SCAN_LEAST_ITEMS") && !call.gpu.hasWorkgroupMemory(rows(items))) items /= 2;
  }
  call.gpu.requireWorkgroupMemory(call, "scanItemsPerThread", rows(items));
  // Tags double what a tile keeps.
  return items / 4 / (wanted.isSegmented || hasExponent(wanted) ? 2 : 1);
}

class TileEngine {
  /** The rest of an output has a binding of its own, which must be aligned. */
  readonly itemsInVectors: number;
  readonly #call: Plan;
  readonly #wanted: TileKernel;
  readonly #vectors: number;
  readonly #shape: Grid;

  constructor(call: Plan, wanted: TileKernel) {
    const { lanes, threads } = call.gpu;
    this.#call = call;
    this.#wanted = wanted;
    this.#vectors = vectorsPerThread(call, wanted);
    this.#shape = call.tilesOf(4 * this.#vectors * threads);
    const aligned = constant("WIDEST_ALIGNMENT") / 4;
    this.itemsInVectors = Math.floor(Math.max(call.items - 1, 0) / aligned) * aligned;
    // Each warp reads one level of the look-back's tree.
    const most = this.#shape.tileItems * lanes ** constant("WARPS");
    if (call.items > most)
      call.reject(`n is ${call.items}, but warps of ${lanes} lanes reach only ${most} items`);
    const stateWords = 2 * this.#shape.tiles * constant("STATE_WORDS");
    call.useTileStates(stateWords, stateWords);
  }

  /** With no `input`, the kernel reads its items from its outputs. */
  add(
    entryPoint: string,
    job: JobFields,
    input: Range | undefined,
    flags: Range,
    outputs: BoundRanges,
  ): void {
    const itemWords = this.#call.unshared(input ?? Range.NONE, Object.values(outputs), "first copy");
    const flagWords = this.#call.unshared(flags, Object.values(outputs), "second copy");
    this.#call.add(
      this.#recipeFor(entryPoint, input === undefined),
      this.#shape,
      { ...job, bound_vectors: this.itemsInVectors / 4 },
      {
        ...outputs,
        item_vectors: itemWords.first(this.itemsInVectors),
        item_words: itemWords,
        flag_vectors: flagWords.first(this.itemsInVectors),
        flag_words: flagWords,
      },
    );
  }

  #recipeFor(entryPoint: string, isInPlace: boolean): Recipe {
    const { file, type, op, isSegmented } = this.#wanted;
    const constants = declare({
      FLOAT_ITEMS: type === "f32",
      VECTORS: this.#vectors,
      LEAVES: this.#vectors / 2,
      SEGMENTED: isSegmented,
      IN_PLACE: isInPlace,
    });
    const common = `alias T = ${type};\n${constants}${include(file)}`;
    if (hasExponent(this.#wanted))
      return { entryPoint, source: common + include("scan/float_products.wgsl") };
    if (type === "f32" && (op === "minimum" || op === "maximum")) {
      const direction = declare({ IS_MINIMUM: op === "minimum" });
      return { entryPoint, source: common + direction + include("scan/float_extremes.wgsl") };
    }
    const source = common + include("scan/plain_items.wgsl");
    if (typeof op !== "string") return { entryPoint, source, usersSource: op.wgsl };
    return { entryPoint, source: `${source}fn op(a: T, b: T) -> T { return up_${op}(a, b); }\n` };
  }
}

function checkedOperator(call: Plan, op: Operator, type: ItemType): Operator {
  if (has(op, "wgsl"))
    return typeof op.wgsl === "string" ? op : call.mustBe("options.op.wgsl", op.wgsl, "a string");
  const names = Object.keys(identitiesOf(type));
  if (names.includes(op)) return op;
  call.mustBe("options.op", op, `{ wgsl } or, for ${type}, one of ${names.join(", ")}`);
}

function checkedInit(call: Plan, init: unknown, type: ItemType): number {
  if (type !== "f32") return call.integer("options.init", init, TYPES[type].lowest, TYPES[type].highest);
  return typeof init === "number" ? init : call.mustBe("options.init", init, "a number");
}

export function scan(
  call: Plan,
  kind: "inclusive" | "exclusive" | "reduce",
  given: { input: Items; output: Items; heads?: Items },
  options: ScanOptions,
): Promise<void> {
  const reduces = kind === "reduce";
  const isSegmented = "heads" in given;
  const input = call.array("input", given.input);
  const output = reduces ? call.word("output", given.output) : call.array("output", given.output);
  const heads = isSegmented ? call.array("heads", given.heads as Items) : Range.NONE;
  call.requireApart(output, heads, reduces ? input : Range.NONE);
  call.requireSameOrApart(output, input);

  call.fields("options", options, ["type", "op", "init"]);
  const type = call.itemType(options.type);
  const op = checkedOperator(call, options.op ?? "plus", type);
  const hasInit = options.init !== undefined;
  const identity = typeof op === "string" ? identitiesOf(type)[op] : undefined;
  if (!hasInit && identity === undefined && kind !== "inclusive") {
    call.reject("options.init is missing, but your own operator has no known identity");
  }
  const init = hasInit ? checkedInit(call, options.init, type) : (identity ?? 0);
  if (output.words === 0) return Promise.resolve();

  const bestItems = constant("SCAN_BEST_ITEMS");
  const engine = new TileEngine(call, { file: "scan/scan.wgsl", bestItems, type, op, isSegmented });
  const job = {
    is_exclusive: Number(kind === "exclusive"),
    has_init: Number(hasInit),
    init: new Uint32Array(TYPES[type].array.of(init).buffer)[0],
  };
  const isInPlace = output.overlaps(input);
  if (reduces || isInPlace) {
    const total = reduces ? call.resultFor(output) : call.scratch("result", 1);
    engine.add("reduce", job, input, heads, { out_tail: total });
  }
  if (!reduces) {
    const whole = engine.itemsInVectors;
    const outputs = { out_vectors: output.first(whole), out_tail: output.from(whole) };
    engine.add("scan", job, isInPlace ? undefined : input, heads, outputs);
  }
  return call.record();
}

export function selectFlagged(
  call: Plan,
  given: Record<"input" | "flags" | "output" | "count", Items>,
): Promise<void> {
  const input = call.array("input", given.input);
  const flags = call.array("flags", given.flags);
  const output = call.array("output", given.output);
  const count = call.word("count", given.count);
  call.requireSameOrApart(output, input);
  call.requireApart(output, flags);
  call.requireApart(count, input, flags, output);

  const engine = new TileEngine(call, {
    file: "scan/select.wgsl",
    bestItems: constant("SELECT_BEST_ITEMS"),
    type: "u32",
    op: "plus",
    isSegmented: false,
  });
  const outputs = { kept_items: output, kept_count: call.resultFor(count) };
  engine.add("select_flagged", { has_init: 1 }, input, flags, outputs);
  return call.record();
}
