// Devices with other limits and other subgroups.
import { deviceDescriptor } from "upsweep";
import { allocate, download, requestAdapter, shader } from "../../page/rig.js";
import { randomItems } from "./answers.js";
import { expect, expectBits, test } from "./harness.js";

const plus = (a, b) => a + b;

// Each thread gives its warp's running sum, and the width of the subgroups that served it.
async function checkLayer(at, threads, hardwareLanes) {
  const lanes = at.options.lanes ?? 32;
  const items = randomItems("u32", threads, 1);
  const [data, widths] = [at.upload(items), allocate(at.device, threads)];
  const code = `${at.gpu.subgroupSource(threads)}
    @group(0) @binding(0) var<storage, read_write> items: array<u32>;
    @group(0) @binding(1) var<storage, read_write> widths: array<u32>;
    @compute @workgroup_size(UP_THREADS)
    fn main(group: up_workgroup, invocation: up_invocation) {
      let warp = up_join(group, invocation);
      items[up_rank()] = up_inclusive_sum(warp, items[up_rank()]);
      widths[up_rank()] = warp.hardware_lanes;
    }`;
  await at.submit(shader(at.device, code, [{ buffer: data }, { buffer: widths }], 1));
  const sums = items.map((_, i) => items.subarray(i - (i % lanes), i + 1).reduce(plus));
  expectBits("sums", await download(at.device, data), sums);
  expectBits("widths", await download(at.device, widths), new Uint32Array(threads).fill(hardwareLanes));
}

// Or else a run that claims to be native might be testing the emulation.
test("core: the subgroup layer runs on the side that this run is for", async (at) => {
  expect(at.gpu.usesSubgroups === !at.options.emulateSubgroups, `usesSubgroups is ${at.gpu.usesSubgroups}`);
  await checkLayer(at, 64, at.gpu.usesSubgroups ? at.device.adapterInfo.subgroupMinSize : 0);
});

test("subgroups that are not full give way to the emulation", async (usual) => {
  const device = await (await requestAdapter()).requestDevice({ requiredFeatures: ["subgroups"] });
  // The shaders hear of subgroups twice as wide as they are, so half of each is empty.
  device.createShaderModule = (module) =>
    GPUDevice.prototype.createShaderModule.call(device, {
      code: module.code.replaceAll("group.hardware_lanes", "(2u * group.hardware_lanes)"),
    });
  const at = usual.with({ emulateSubgroups: false }, device);
  await checkLayer(at, 64, 0);
  await at.checkScans(randomItems("f32", 20_011, 2), { type: "f32" }, plus);
  await at.checkSortPairs(randomItems("u32", 9001, 3), { type: "u32" });
  device.destroy();
});

test("the tiles follow the device's limits, and give the same bits", async (usual) => {
  const plainDevice = (adapter) => adapter.requestDevice();
  const bestDevice = (adapter) => adapter.requestDevice(deviceDescriptor(adapter));
  // The best scan tile fits any device that a browser gives, so this one only claims to have less.
  const crampedDevice = async (adapter) => {
    const device = await plainDevice(adapter);
    const get = (limits, name) => (name === "maxComputeWorkgroupStorageSize" ? 12288 : limits[name]);
    return Object.defineProperty(device, "limits", { value: new Proxy(device.limits, { get }) });
  };
  const tilesOn = async (open, check) => {
    const device = await open(await requestAdapter());
    const sizes = [];
    device.createShaderModule = (module) => {
      sizes.push(Number(module.code.match(/const (?:VECTORS|KEYS) = (\d+)u/)?.[1] ?? 0));
      return GPUDevice.prototype.createShaderModule.call(device, module);
    };
    await check(usual.with({ lanes: 0, scanItemsPerThread: 0, sortKeysPerThread: undefined }, device));
    device.destroy();
    return Math.max(...sizes);
  };
  for (const [smallDevice, check] of [
    [crampedDevice, (at) => at.checkReduce(randomItems("f32", 40_001, 4), { type: "f32" }, plus)],
    [plainDevice, (at) => at.checkSortPairs(randomItems("u32", 20_011, 6), { type: "u32" })],
  ]) {
    const [small, best] = [await tilesOn(smallDevice, check), await tilesOn(bestDevice, check)];
    expect(small < best, `${check} has tiles of ${small} and ${best}`);
  }
});
