// Checks and times each case at each size, and fills in the plot and the table.
import { Context, deviceDescriptor } from "upsweep";
import { makeCases } from "./cases.js";
import { firstDifference } from "./loops.js";
import { plot } from "./plot.js";
import { download, requestAdapter, submit } from "./rig.js";

const WARM_MILLISECONDS = 500;
const TIMED_MILLISECONDS = 60;
const LEAST_SIZE = 1024;

const find = (/** @type {string} */ selector) =>
  /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * The clock starts once the browser has taken the commands in, and the batch grows until the trip to the
 * device no longer counts.
 * @type {(device: GPUDevice, record: import("./rig.js").Recorder, least: number) => Promise<number>}
 */
async function millisecondsPerCall(device, record, least) {
  for (let times = 1; ; times *= 2) {
    const encoder = device.createCommandEncoder();
    await Promise.all(Array.from({ length: times }, () => record(encoder)));
    const commands = encoder.finish();
    await device.queue.onSubmittedWorkDone();
    const begin = performance.now();
    device.queue.submit([commands]);
    await device.queue.onSubmittedWorkDone();
    const taken = performance.now() - begin;
    if (taken >= least || times >= 1024) return taken / times;
  }
}

/** @type {(most: number) => number[]} */
function sizesDownFrom(most) {
  return most < 4 * LEAST_SIZE ? [most] : [most, ...sizesDownFrom(Math.floor(most / 4))];
}

/** @type {(name: string, n: number, milliseconds: number, isRight: boolean) => void} */
function addRow(name, n, milliseconds, isRight) {
  const rate = String(Number((n / milliseconds / 1000).toPrecision(4)));
  const cells = [name, String(n), milliseconds.toFixed(4), rate, isRight ? "right" : "WRONG"];
  const row = /** @type {HTMLTableSectionElement} */ (find("tbody")).insertRow();
  row.classList.toggle("wrong", !isRight);
  for (const text of cells) row.insertCell().textContent = text;
  console.log(cells.join(" | "));
}

/** @type {(asked: string, isPlain: boolean) => Promise<boolean[]>} */
async function runCases(asked, isPlain) {
  const adapter = await requestAdapter();
  const device = await adapter.requestDevice(isPlain ? {} : deviceDescriptor(adapter));
  const most = Number(asked);
  const limit = Math.min(Math.floor(device.limits.maxStorageBufferBindingSize / 16) * 4, 2 ** 28);
  if (!Number.isInteger(most) || most < 1 || most > limit)
    throw new Error(`Items is ${asked}, but must be a whole number from 1 to ${limit}.`);

  const gpu = new Context(device);
  find("#adapter").textContent =
    `${adapter.info.vendor} ${adapter.info.architecture}, ${gpu.usesSubgroups ? "with" : "without"} subgroups, ` +
    `and ${device.limits.maxComputeWorkgroupStorageSize / 1024} KiB of workgroup memory`;
  console.log(find("#adapter").textContent);

  device.pushErrorScope("validation");
  const { output, cases } = makeCases(device, most);
  const verdicts = [];
  /** @type {import("./plot.js").Series[]} */
  const series = [];
  for (const one of cases) {
    // A card that has been idle needs a while under load to raise its clocks. So the largest size comes first,
    // and the plain loops last.
    const sizes = sizesDownFrom(one.most);
    const largest = one.recorder(gpu, one.most);
    await submit(device, largest);
    await millisecondsPerCall(device, largest, WARM_MILLISECONDS);
    const points = [];
    for (const n of sizes) {
      const milliseconds = await millisecondsPerCall(device, one.recorder(gpu, n), TIMED_MILLISECONDS);
      points.push({ n, milliseconds, itemsPerSecond: (1000 * n) / milliseconds });
    }
    series.push({ name: one.name, points });
    plot(find("svg"), series);

    for (const { n, milliseconds } of points) {
      const expected = one.expected(n);
      await submit(device, (encoder) => encoder.clearBuffer(output, 0, 4 * n));
      await submit(device, one.recorder(gpu, n));
      const isRight = firstDifference(await download(device, output, expected.length), expected) === -1;
      verdicts.push(isRight);
      addRow(one.name, n, milliseconds, isRight);
    }
  }
  const rejected = await device.popErrorScope();
  if (rejected) throw new Error(rejected.message);
  return verdicts;
}

/** @type {(text: string, isGood: boolean) => void} */
function finish(text, isGood) {
  find("#status").textContent = text;
  find("#status").classList.toggle("wrong", !isGood);
  console.log(`Finished: ${text}`);
}

const query = new URLSearchParams(location.search);
const [items, plain] = document.querySelectorAll("input");
const asked = query.get("items") ?? items.value;
items.value = asked;
plain.checked = query.has("plain");
find("#status").textContent = "Running…";
try {
  const verdicts = await runCases(asked, plain.checked);
  const failed = verdicts.filter((isRight) => !isRight).length;
  finish(`${verdicts.length - failed} passed, ${failed} failed`, failed === 0);
} catch (fault) {
  finish(/** @type {Error} */ (fault).message, false);
}
