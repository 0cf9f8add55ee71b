// A radix sort: one histogram of all digits, then one onesweep pass for each digit.
import type { SortOptions } from "./arguments.ts";
import type { JobFields, Plan } from "./plan.ts";
import type { Range } from "./range.ts";
import { constant, declare, include } from "./shader.ts";

const KEY_BITS = 32;

export interface Columns {
  keys: Range;
  values: Range;
}

interface Order {
  areFloats: boolean;
  begin: number;
  end: number;
  flip: number;
  /** A key that is last in every pass. */
  padding: number;
}

function checkedOrder(call: Plan, options: SortOptions): Order {
  const { bits } = call.fields("options", options, ["type", "descending", "bits"]);
  const type = call.itemType(options.type);
  const descends = call.flag("options.descending", options.descending);
  if (bits !== undefined && type === "f32")
    call.reject("options.bits is given, but float keys are sorted whole");
  if (bits !== undefined && bits?.length !== 2) call.mustBe("options.bits", bits, "[begin, end]");
  const begin = bits ? call.integer("options.bits[0]", bits[0], 0, KEY_BITS) : 0;
  const end = bits ? call.integer("options.bits[1]", bits[1], begin, KEY_BITS) : KEY_BITS;

  const flip = (type === "i32" && bits === undefined ? 0x80000000 : 0) ^ (descends ? ~0 : 0);
  const [minusInfinity, nan] = [0xff800000, 0x7fc00000];
  const lastFloat = descends ? minusInfinity : nan;
  return { areFloats: type === "f32", begin, end, flip, padding: type === "f32" ? lastFloat : ~flip };
}

function stageRows(keys: number): number {
  return Math.max(Math.ceil(keys / 2), constant("LEAST_STAGE_ROWS"));
}

function keysPerThread(call: Plan, hasValues: boolean): number {
  const rowsFor = (keys: number): number => stageRows(keys) + constant("SORT_SPARE_ROWS");
  let keys = call.gpu.sortKeysPerThread;
  if (keys === undefined) {
    keys = constant(hasValues ? "SORT_BEST_PAIRS" : "SORT_BEST_KEYS");
    while (keys > constant("SORT_LEAST_KEYS") && !call.gpu.hasWorkgroupMemory(rowsFor(keys))) keys--;
  }
  call.gpu.requireWorkgroupMemory(call, "sortKeysPerThread", rowsFor(keys));
  return keys;
}

function runPasses(call: Plan, order: Order, input: Columns, output: Columns): Promise<void> {
  // Each thread of a workgroup looks after one digit value.
  const { threads } = call.gpu;
  const digitBits = Math.log2(threads);
  // An empty range of bits still has to move the keys.
  const passes = Math.max(Math.ceil((order.end - order.begin) / digitBits), 1);
  const mostPasses = Math.ceil(KEY_BITS / digitBits);
  const hasValues = output.values.words !== 0;
  const keys = keysPerThread(call, hasValues);
  const shape = call.tilesOf(keys * threads);
  call.useTileStates((mostPasses + 2 * shape.tiles) * threads, mostPasses * threads);

  // The passes take turns between the output and the spare arrays, and end in the output.
  const spare = {
    keys: call.scratch("spare keys", passes > 1 ? output.keys.words : 0),
    values: call.scratch("spare values", passes > 1 ? output.values.words : 0),
  };
  const targetOf = (pass: number): Columns => ((passes - pass) % 2 === 1 ? output : spare);
  const firstWritten = Object.values(targetOf(0));
  let from = {
    keys: call.unshared(input.keys, firstWritten, "first copy"),
    values: call.unshared(input.values, firstWritten, "second copy"),
  };

  const digits = declare({
    KEYS: keys,
    STAGE_ROWS: stageRows(keys),
    MOST_PASSES: mostPasses,
    FLOAT_KEYS: order.areFloats,
  });
  const jobFor = (pass: number): JobFields => {
    const shift = order.begin + pass * digitBits;
    return {
      flip: order.flip,
      shift,
      mask: 2 ** (order.end - shift) - 1,
      pass_index: pass,
      padding: order.padding,
    };
  };
  const counting = digits + include("sort/histogram.wgsl");
  const shares = call.tilesOf(constant("COUNTED_KEYS") * threads, constant("MOST_COUNTING_WORKGROUPS"));
  call.add({ entryPoint: "count_digits", source: counting }, shares, jobFor(0), { keys_in: from.keys });

  const source = digits + declare({ PAIRS: hasValues }) + include("sort/pass.wgsl");
  for (let pass = 0; pass < passes; pass++) {
    const to = targetOf(pass);
    const bound = { keys_in: from.keys, values_in: from.values, keys_out: to.keys, values_out: to.values };
    call.add({ entryPoint: "sort_pass", source }, shape, jobFor(pass), bound);
    from = to;
  }
  return call.record();
}

export function sort(call: Plan, input: Columns, output: Columns, options: SortOptions): Promise<void> {
  const order = checkedOrder(call, options);
  call.requireSameOrApart(output.keys, input.keys);
  call.requireSameOrApart(output.values, input.values);
  call.requireApart(output.keys, input.values, output.values);
  call.requireApart(output.values, input.keys);
  return call.items === 0 ? Promise.resolve() : runPasses(call, order, input, output);
}
