// Each mistake throws or rejects with its cause, and leaves the context usable.
import { byFlags, Context, deviceDescriptor, onDevice, UpsweepError } from "upsweep";
import { allocate, requestAdapter } from "../../page/rig.js";
import { expect, test } from "./harness.js";

const F32 = { type: "f32" };
const U32 = { type: "u32" };

function expectFault(fault, message, kind = "bad_argument") {
  expect(fault instanceof UpsweepError, `${fault} came in place of: ${message}`);
  expect(fault.message.includes(message), `${fault.message} lacks: ${message}`);
  expect(fault.kind === kind, `${fault.message} is of the kind ${fault.kind}`);
}

function thrownBy(call) {
  try {
    call();
  } catch (fault) {
    return fault;
  }
}

const rejectionOf = (promise) => promise.catch((fault) => fault);

test("bad input throws with the argument's name, before anything is recorded", async ({ device, gpu }) => {
  const [a, b, c] = [200, 200, 200].map((words) => allocate(device, words));
  const vertices = device.createBuffer({ size: 800, usage: GPUBufferUsage.VERTEX });
  const from = (buffer, offset, size) => ({ buffer, offset, size });
  // Any command would throw a TypeError.
  const e = { beginComputePass: null };
  const pass = device.createCommandEncoder().beginComputePass();
  for (const [call, message] of [
    [
      () => gpu.inclusiveScan(e, a, b, 201, F32),
      "inclusiveScan: input holds 200 items, but the shape needs 201",
    ],
    [() => gpu.sort(e, a, from(b, 512), 100, F32), "sort: output holds 72 items"],
    [() => gpu.sort(e, from(a, 0, 40), b, 100, F32), "input holds 10 items"],
    [() => gpu.sort(e, from(a, 0, 900), b, 100, F32), "input.size is 900"],
    [() => gpu.reduce(e, a, from(b, 800), 9, F32), "reduce: output holds 0 items"],
    [() => gpu.reduce(e, a, from(b, 2), 9, F32), "output has offset 2, but the device needs a multiple of 4"],
    [() => gpu.reduce(e, from(a, 4), b, 9, F32), "input has offset 4"],
    [() => gpu.reduce(e, from(a, -256), b, 9, F32), "input.offset is -256"],
    [() => gpu.reduce(e, { buffer: a, ofset: 256 }, b, 9, F32), "input.ofset is unknown"],
    [
      () => gpu.reduce(e, new Float32Array(9), b, 9, F32),
      "input is of type Float32Array, but must be a GPUBuffer",
    ],
    [() => gpu.reduce(e, from(null), b, 9, F32), "input.buffer is null"],
    [() => gpu.exclusiveScan(e, a, b, byFlags(undefined, 9), F32), "exclusiveScan: heads is undefined"],
    [
      () => gpu.sortPairs(e, a, a, b, vertices, 9, F32),
      "valuesOut is in a buffer that lacks GPUBufferUsage.STORAGE",
    ],
    [() => gpu.sort(a, b, 9, F32), "encoder is of type GPUBuffer, but must be a GPUCommandEncoder"],
    [() => gpu.sort(pass, a, b, 9, F32), "encoder is of type GPUComputePassEncoder"],
    ...[-1, 1.5, NaN, undefined].map((n) => [
      () => gpu.sort(e, a, b, n, F32),
      `sort: n is ${n}, but must be`,
    ]),
    [() => gpu.sort(e, a, b, "9", F32), 'n is "9"'],
    [() => gpu.sort(e, a, b, 9n, F32), "n is 9n"],
    [() => gpu.sort(e, a, b, 2 ** 40, F32), "maxStorageBufferBindingSize"],
    [() => gpu.reduce(e, a, b, byFlags(c, 9), F32), "reduce: n is byFlags(…), but only scans take segments"],
    [() => gpu.sort(e, a, b, c, F32), "n is of type GPUBuffer, but must be a number, or onDevice"],
    [() => gpu.sort(e, a, b, onDevice(c, -1), F32), "capacity is -1"],
    [() => gpu.sort(e, a, b, onDevice(c, 201), F32), "input holds 200 items"],
    [() => gpu.sort(e, a, b, onDevice(vertices, 9), F32), "the count of onDevice is in a buffer that lacks"],
    [() => gpu.sort(e, a, b, onDevice(c, 9, "f32"), F32), 'the type of onDevice is "f32"'],
    [
      () => gpu.inclusiveScan(e, a, from(a, 256), 100, F32),
      "output overlaps input, starting 256 bytes from it",
    ],
    [() => gpu.reduce(e, a, from(a, 8), 100, F32), "output overlaps input"],
    [() => gpu.selectFlagged(e, a, b, c, from(b, 4), 100), "count overlaps flags"],
    [() => gpu.sortPairs(e, a, a, b, b, 100, F32), "keysOut overlaps valuesOut"],
    [() => gpu.inclusiveScan(e, a, b, 9), "options is undefined, but must be { type, op, init }"],
    [() => gpu.inclusiveScan(e, a, b, 0, {}), "options.type is undefined"],
    [() => gpu.sort(e, a, b, 9, { type: "f64" }), 'options.type is "f64"'],
    [() => gpu.sort(e, a, b, 9, { ...F32, order: "descending" }), "options.order is unknown"],
    [() => gpu.sort(e, a, b, 9, { ...F32, descending: "no" }), 'options.descending is "no"'],
    [() => gpu.sort(e, a, b, 9, { ...F32, bits: [0, 8] }), "float keys are sorted whole"],
    [() => gpu.sort(e, a, b, 9, { ...U32, bits: 8 }), "options.bits is 8"],
    [() => gpu.sort(e, a, b, 9, { ...U32, bits: [8, 7] }), "options.bits[1] is 7"],
    [() => gpu.reduce(e, a, b, 9, { ...F32, op: "bit_or" }), 'options.op is "bit_or"'],
    [() => gpu.reduce(e, a, b, 9, { ...F32, op: Math.max }), "options.op is a function"],
    [() => gpu.reduce(e, a, b, 9, { ...F32, op: { wgsl: 3 } }), "options.op.wgsl is 3"],
    [() => gpu.reduce(e, a, b, 9, { ...F32, op: { wgsl: "" } }), "options.init is missing"],
    [() => gpu.reduce(e, a, b, 9, { ...U32, init: -1 }), "options.init is -1"],
    [() => gpu.reduce(e, a, b, 9, { ...F32, init: "1" }), 'options.init is "1"'],
    [() => gpu.subgroupSource(96), "subgroupSource: threads is 96"],
    [() => deviceDescriptor(null), "adapter is null"],
    [() => new Context(Promise.resolve(device)), "Context: device is of type Promise"],
    [() => new Context(device, { lanes: 64 }), "options.lanes is 64, but must be one of 4, 8, 16, 32"],
    [() => new Context(device, { patience: -1 }), "options.patience is -1"],
    [() => new Context(device, { scanItemsPerThread: 48 }), "options.scanItemsPerThread is 48"],
    [() => new Context(device, { sortKeysPerThread: 8 }), "options.sortKeysPerThread is 8"],
    [
      () => new Context(device, { sortKeysPerThread: 32 }).sort(e, a, b, 9, F32),
      "options.sortKeysPerThread needs",
    ],
  ]) {
    expectFault(thrownBy(call), message);
  }
});

test("an operator that does not compile rejects each call, with the line in your text", async (at) => {
  const data = allocate(at.device, 9);
  const options = { ...F32, op: { wgsl: "fn op(a: T, b: T) -> T {\n  return a + bee;\n}" } };
  const scan = (encoder) => rejectionOf(at.gpu.inclusiveScan(encoder, data, data, 9, options));
  const early = at.device.createCommandEncoder();
  for (const fault of await Promise.all([scan(early), scan(early)])) {
    for (const piece of ["inclusiveScan: options.op does not compile", ":2:", "bee"])
      expectFault(fault, piece);
  }
  // Once the failure is known, the other commands of an encoder are safe.
  const total = at.output(1);
  await at.submit((encoder) => [
    scan(encoder).then((fault) => expectFault(fault, "does not compile")),
    at.gpu.reduce(encoder, data, total, 9, { ...F32, init: 7 }),
  ]);
  await at.expectOutput("the next call", total, Float32Array.of(7));
});

test("an operator's mistake is named where the error scope does not name it", async (usual) => {
  const device = await (await requestAdapter()).requestDevice();
  device.popErrorScope = async () =>
    (await GPUDevice.prototype.popErrorScope.call(device)) && new GPUValidationError("Parsing error");
  const { gpu } = usual.with({}, device);
  const [data, op] = [allocate(device, 9), { wgsl: "fn op(a: T, b: T) -> T {\n\n  return a + cee;\n}" }];
  const accepted = gpu.inclusiveScan(device.createCommandEncoder(), data, data, 9, { ...F32, op });
  const fault = await rejectionOf(accepted);
  for (const piece of [":3:", "cee"]) expectFault(fault, piece);
  device.destroy();
});

test("another device's buffer and a finished encoder reject the promise", async ({ device, gpu }) => {
  const other = await (await requestAdapter()).requestDevice();
  const [own, foreign] = [allocate(device, 9), allocate(other, 9)];
  const cause = "inclusiveScan: the device rejects a buffer or the encoder";
  const encoder = device.createCommandEncoder();
  expectFault(await rejectionOf(gpu.inclusiveScan(encoder, foreign, own, 9, F32)), cause);
  const finished = device.createCommandEncoder();
  finished.finish();
  expectFault(await rejectionOf(gpu.inclusiveScan(finished, own, own, 9, F32)), cause);
  other.destroy();
});

test("scratch memory that the device refuses rejects the promise, and is asked for again", async (usual) => {
  const at = usual.with({});
  const data = allocate(at.device, 9);
  at.device.createBuffer = (wanted) =>
    GPUDevice.prototype.createBuffer.call(
      at.device,
      wanted.mappedAtCreation ? wanted : { ...wanted, size: 2 ** 40 },
    );
  const refused = at.gpu.inclusiveScan(at.device.createCommandEncoder(), data, data, 9, F32);
  delete at.device.createBuffer;
  expectFault(await rejectionOf(refused), "the device cannot give", "no_memory");
  await at.checkScans(Float32Array.of(1, 2, 3), F32, (a, b) => a + b);
});
