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
  entryPoint: string;
  file: string;
  type: ItemType;
  op: Operator;
  isSegmented: boolean;
}

function hasExponent({ type, op }: TileKernel): boolean {
  return type === "f32" && op === "times";
}

function vectorsPerThread(call: Plan, wanted: TileKernel): number {
  // Tags double what a tile keeps.
  const wordsPerItem = wanted.isSegmented || hasExponent(wanted) ? 2 : 1;
  const vectorsFor = (items: number): number => items / 4 / wordsPerItem;
  const rowsFor = (items: number): number => (vectorsFor(items) + constant("SCAN_SPARE_ROWS")) * wordsPerItem;
  let items = call.gpu.scanItemsPerThread;
  if (items === undefined) {
    items = constant("SCAN_BEST_ITEMS");
    while (items > constant("SCAN_LEAST_ITEMS") && !call.gpu.hasWorkgroupMemory(rowsFor(items))) items /= 2;
  }
  call.gpu.requireWorkgroupMemory(call, "scanItemsPerThread", rowsFor(items));
  return vectorsFor(items);
}

function recipeFor(wanted: TileKernel, vectors: number): Recipe {
  const { entryPoint, file, type, op, isSegmented } = wanted;
  const constants = declare({ FLOAT_ITEMS: type === "f32", VECTORS: vectors, SEGMENTED: isSegmented });
  const items = hasExponent(wanted) ? "scan/float_products.wgsl" : "scan/plain_items.wgsl";
  const source = `alias T = ${type};\n${constants}${include(file)}${include(items)}`;
  if (typeof op !== "string") return { entryPoint, source, usersSource: op.wgsl };
  if (hasExponent(wanted)) return { entryPoint, source };
  return { entryPoint, source: `${source}fn op(a: T, b: T) -> T { return up_${op}(a, b); }\n` };
}

class TileEngine {
  readonly itemsBeforeLastTile: number;
  readonly #call: Plan;
  readonly #recipe: Recipe;
  readonly #shape: Grid;

  constructor(call: Plan, wanted: TileKernel) {
    const vectors = vectorsPerThread(call, wanted);
    const { lanes, threads } = call.gpu;
    this.#call = call;
    this.#recipe = recipeFor(wanted, vectors);
    this.#shape = call.tilesOf(4 * vectors * threads);
    this.itemsBeforeLastTile = (this.#shape.tiles - 1) * this.#shape.tileItems;
    // Each warp reads one level of the look-back's tree.
    const most = this.#shape.tileItems * lanes ** constant("WARPS");
    if (call.items > most)
      call.reject(`n is ${call.items}, but warps of ${lanes} lanes reach only ${most} items`);
  }

  run(job: JobFields, input: Range, flags: Range, outputs: BoundRanges): Promise<void> {
    const call = this.#call;
    const stateWords = 2 * this.#shape.tiles * constant("STATE_WORDS");
    call.useTileStates(stateWords, stateWords);
    const itemWords = call.unshared(input, Object.values(outputs), "first copy");
    const flagWords = call.unshared(flags, Object.values(outputs), "second copy");
    call.add(
      this.#recipe,
      this.#shape,
      { ...job, tail_tile: this.#shape.tiles - 1 },
      {
        ...outputs,
        item_vectors: itemWords.first(this.itemsBeforeLastTile),
        item_words: itemWords,
        flag_vectors: flagWords.first(this.itemsBeforeLastTile),
        flag_words: flagWords,
      },
    );
    return call.record();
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
  const type = call.oneOf<ItemType>("options.type", options.type, ["u32", "i32", "f32"]);
  const op = checkedOperator(call, options.op ?? "plus", type);
  const hasInit = options.init !== undefined;
  const identity = typeof op === "string" ? identitiesOf(type)[op] : undefined;
  if (!hasInit && identity === undefined && kind !== "inclusive") {
    call.reject("options.init is missing, but your own operator has no known identity");
  }
  const init = hasInit ? checkedInit(call, options.init, type) : (identity ?? 0);
  if (output.words === 0) return Promise.resolve();

  const entryPoint = reduces ? "reduce" : "scan";
  const engine = new TileEngine(call, { entryPoint, file: "scan/scan.wgsl", type, op, isSegmented });
  const whole = engine.itemsBeforeLastTile;
  const job = {
    is_exclusive: Number(kind === "exclusive"),
    has_init: Number(hasInit),
    init: new Uint32Array(TYPES[type].array.of(init).buffer)[0],
  };
  const outputs: BoundRanges = reduces
    ? { out_tail: call.resultFor(output) }
    : { out_vectors: output.first(whole), out_tail: output.from(whole) };
  return engine.run(job, input, heads, outputs);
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
    entryPoint: "select_flagged",
    file: "scan/select.wgsl",
    type: "u32",
    op: "plus",
    isSegmented: false,
  });
  return engine.run({ has_init: 1 }, input, flags, { kept_items: output, kept_count: call.resultFor(count) });
}
