// Each verb against its plain loop.
import { byFlags, onDevice } from "upsweep";
import { allocate, download } from "../../page/rig.js";
import { ARRAYS, gathered, inclusiveScan, randomFlags, randomItems, sortedPlaces } from "./answers.js";
import { expect, expectBits, test } from "./harness.js";

const plus = (a, b) => a + b;
const F32 = { type: "f32" };
const U32 = { type: "u32" };

test("core: float sums have the bits of the tree", async (at) => {
  for (const n of at.tellingSizes()) {
    const options = n % 2 ? F32 : { ...F32, init: 0.3 };
    await at.checkScans(randomItems("f32", n, n), options, plus);
    await at.checkReduce(randomItems("f32", n, n), options, plus, { offset: 4 * (n % 3) });
  }
});

test("core: each segment starts from the init", async (at) => {
  for (const n of at.tellingSizes()) {
    const heads = randomFlags(n, 1 + (n % 2) * 3000 + (n % 7), n);
    await at.checkScans(randomItems("f32", n, n), n % 3 ? { ...F32, init: 1.1 } : F32, plus, { heads });
  }
});

test("core: select keeps the flagged items in order", async (at) => {
  for (const n of at.tellingSizes()) {
    await at.checkSelect(randomItems("f32", n, n), randomFlags(n, 1 + (n % 4), n), { offset: 4 * (n % 3) });
  }
});

test("core: a sort keeps the input order of ties", async (at) => {
  for (const n of at.tellingSizes()) {
    const choices = randomItems("i32", 1 + (n % 300), n);
    const keys = Int32Array.from(randomItems("u32", n, n), (word) => choices[word % choices.length]);
    await at.checkSortPairs(keys, { type: "i32", descending: n % 2 === 1 });
  }
});

test("core: a sort takes any range of bits as unsigned", async (at) => {
  for (const bits of [
    [0, 0],
    [32, 32],
    [31, 32],
    [4, 12],
    [3, 20],
    [0, 32],
  ]) {
    await at.checkSort(randomItems("i32", 9001, 6), { type: "i32", bits, descending: bits[0] % 2 === 1 });
  }
  for (const key of [0, ~0])
    await at.checkSortPairs(new Uint32Array(7001).fill(key), { ...U32, descending: !key });
});

test("core: a length on the device is clamped, and items past it are untouched", async (at) => {
  const n = 20_011;
  const [floats, flags] = [randomItems("f32", n, 1), randomFlags(n, 3, 2)];
  for (const count of [-7, 0, 1, 4098, 8192, 16_385, n - 1, n, 2 ** 32 - 1]) {
    await at.checkScans(floats, F32, plus, { count });
    await at.checkScans(floats, F32, plus, { count, heads: flags });
    await at.checkReduce(floats, { ...F32, init: 2.5 }, plus, { count });
    await at.checkSelect(floats, flags, { count });
    await at.checkSortPairs(randomItems("u32", n, 3), U32, { count });
  }
});

test("core: select, scan and sort run in place in one submission, with the count beside the items", async (at) => {
  const n = 20_011;
  const [items, flags] = [randomItems("u32", n + 1, 4), randomFlags(n, 2, 5)];
  const [buffer, marks] = [at.upload(items), at.upload(flags)];
  const [data, count] = [
    { buffer, size: 4 * n },
    { buffer, offset: 4 * n },
  ];
  await at.submit((encoder) => [
    at.gpu.selectFlagged(encoder, data, marks, data, count, n),
    at.gpu.inclusiveScan(encoder, data, data, onDevice(count, n), U32),
    at.gpu.sort(encoder, data, data, onDevice(count, n), { ...U32, bits: [0, 15] }),
  ]);
  const sums = inclusiveScan(
    items.filter((_, i) => flags[i]),
    plus,
  );
  items.set(gathered(sums, sortedPlaces(sums, { bits: [0, 15] })));
  items[n] = sums.length;
  expectBits("the buffer", await download(at.device, buffer), items);
});

// Calls with the same jobs share a buffer, which a length on the device rewrites. Old ones are dropped.
test("calls of many lengths, in one encoder, leave each other alone", async (at) => {
  const lengths = Array.from({ length: 1100 }, (_, i) => i + 1);
  const [ones, seven] = [at.upload(new Float32Array(1100).fill(1)), at.upload(Uint32Array.of(7))];
  const shapes = [onDevice(seven, 1100), 1100, ...lengths, onDevice(seven, 1100)];
  const buffer = at.output(shapes.length);
  await at.submit((encoder) =>
    shapes.map((n, i) => at.gpu.reduce(encoder, ones, { buffer, offset: 4 * i }, n, F32)),
  );
  await at.expectOutput("totals", buffer, Float32Array.of(7, 1100, ...lengths, 7));
});

test("core: a tile does the work of predecessors that have not run", async (usual) => {
  const at = usual.with({ lastTileFirst: true, patience: 0 });
  // More tiles than run at once.
  const n = at.device.adapterInfo.isFallbackAdapter ? 150_000 : 4_500_000;
  const checks = [
    () => at.checkScans(randomItems("f32", n, 1), F32, plus, { count: n - 9000 }),
    () => at.checkSelect(randomItems("f32", n, 2), randomFlags(n, 2, 3)),
    () => at.checkSortPairs(randomItems("u32", n, 4), U32),
  ];
  for (const check of checks) {
    const before = await at.fallbacks();
    await check();
    expect((await at.fallbacks()) > before, `${check} never took the fallback`);
  }
});

test("a float sort ties the zeros, and puts NaNs above infinity", async (at) => {
  const specials = [0, 0x7fc00000, 0x7f800000, 1, 0x7fc00007];
  const words = new Uint32Array(randomItems("f32", 9001, 5).buffer);
  const keys = words.map((word, i) => (i % 3 ? word : specials[word % 5] | (word & 0x80000000)));
  for (const descending of [false, true]) {
    await at.checkSortPairs(new Float32Array(keys.buffer), { ...F32, descending });
  }
});

for (const [type, op, loop, empty] of [
  ["u32", "minimum", Math.min, 2 ** 32 - 1],
  ["i32", "minimum", Math.min, 2 ** 31 - 1],
  ["f32", "minimum", Math.min, Infinity],
  ["u32", "maximum", Math.max, 0],
  ["i32", "maximum", Math.max, -(2 ** 31)],
  ["f32", "maximum", Math.max, -Infinity],
  ["i32", "times", Math.imul, 1],
  ["u32", "bit_and", (a, b) => a & b, 2 ** 32 - 1],
  ["i32", "bit_or", (a, b) => a | b, 0],
  ["u32", "bit_xor", (a, b) => a ^ b, 0],
]) {
  test(`${op} of ${type} starts from its identity`, (at) =>
    at.checkScans(randomItems(type, 3001, 7), { type, op }, loop, { empty }));
}

test("a float product neither overflows nor vanishes on the way", async (at) => {
  const factors = [2 ** -100, 1, 2 ** 100, 2 ** 100, 0, 2 ** 100, 2 ** 100, 2 ** 100];
  const [input, output] = [at.upload(ARRAYS.f32.from(factors)), at.output(8)];
  await at.submit((encoder) => at.gpu.exclusiveScan(encoder, input, output, 8, { ...F32, op: "times" }));
  await at.expectOutput("products", output, ARRAYS.f32.of(1, 2 ** -100, 2 ** -100, 1, 2 ** 100, 0, 0, 0));
});

// Two 16-bit halves stand for h -> a * h + b. Composing them does not commute.
test("your own operator gets its operands in order, and its text stays text", async (at) => {
  const wgsl = `// include nothing.wgsl, $& é @binding(9) var<storage> x\r
    fn op(a: T, b: T) -> T { return (((a >> 16u) * (b >> 16u)) << 16u) | ((a * (b >> 16u) + b) & 0xffffu); } // end`;
  const compose = (a, b) => (Math.imul(a >>> 16, b >>> 16) << 16) | ((Math.imul(a, b >>> 16) + b) & 0xffff);
  const steps = randomItems("u32", 20_011, 8).map((word) => word | 0x10000);
  await at.checkScans(steps, { ...U32, op: { wgsl }, init: 0x30005 }, compose);
});

test("your helpers may have the names of WGSL's functions, and of the library's", async (at) => {
  const wgsl = `/* fn min( /* { */ */
    struct Part { max: T, x: T }  // const select {
    const x = 255u;
    var<private> job: Part;
    fn max(a: T, b: T) -> T {
      const min = 0u;
      job = Part(b & x, vec2(a, b).x & x);
      return select(a, b, job.max > job.x + min);
    }
    fn op(a: T, b: T) -> T { return min(max(a, b), 0xffffffffu); }`;
  const byLowByte = (a, b) => ((b & 255) > (a & 255) ? b : a);
  await at.checkScans(randomItems("u32", 512, 9), { ...U32, op: { wgsl }, init: 0 }, byLowByte);
});

test("arguments may lie side by side, in buffers with no usage but storage", async (at) => {
  const n = 64 * 100;
  const [items, heads] = [randomItems("f32", n, 9), randomFlags(n, 50, 10)];
  const buffer = at.device.createBuffer({
    size: 12 * n,
    usage: GPUBufferUsage.STORAGE,
    mappedAtCreation: true,
  });
  new Uint32Array(buffer.getMappedRange()).set([...new Uint32Array(items.buffer), ...heads]);
  buffer.unmap();
  const [marks, sums, output] = [{ buffer, offset: 4 * n }, { buffer, offset: 8 * n }, at.output(n)];
  await at.submit((encoder) => [
    at.gpu.inclusiveScan(encoder, buffer, sums, byFlags(marks, n), F32),
    at.gpu.inclusiveScan(encoder, sums, output, n, F32),
  ]);
  await at.expectOutput("sums", output, inclusiveScan(inclusiveScan(items, plus, undefined, heads), plus));
});

test("commands run in any order, though the scratch memory has grown, and calls go on once it is destroyed", async (usual) => {
  const at = usual.with({});
  const items = randomItems("f32", 40_000, 11);
  const [input, short] = [at.upload(items), allocate(at.device, 100)];
  const waiting = at.device.createCommandEncoder();
  await at.gpu.inclusiveScan(waiting, input, short, 100, F32);
  await at.checkScans(items, F32, plus);
  at.device.queue.submit([waiting.finish()]);
  at.gpu.destroyScratch();
  expectBits("the short scan", await download(at.device, short), inclusiveScan(items.slice(0, 100), plus));
  await at.checkScans(items, F32, plus);
});
