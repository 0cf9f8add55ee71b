// What the page times, and the results that it expects.
import { byFlags } from "upsweep";
import { addFloats, randomFloats, randomWords, treeScan } from "./loops.js";
import { allocate, shader, upload } from "./rig.js";

/** @typedef {import("./loops.js").Words} Words */

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {number} most the largest size to try
 * @property {(gpu: import("upsweep").Context, n: number) => import("./rig.js").Recorder} recorder
 * @property {(n: number) => Words} expected what `output` then starts with
 */

// The plain loop would take too long over more.
const MOST_KEYS = 2 ** 24;

const COPY = `
  @group(0) @binding(0) var<storage> source: array<vec4<u32>>;
  @group(0) @binding(1) var<storage, read_write> destination: array<vec4<u32>>;

  @compute @workgroup_size(256)
  fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = (group.y * 16u + group.x) * 1024u + thread;
    if first >= arrayLength(&source) { return; }
    let at = min(first + vec4(0u, 256u, 512u, 768u), vec4(arrayLength(&source) - 1u));
    let moved = array(source[at.x], source[at.y], source[at.z], source[at.w]);
    destination[at.x] = moved[0];
    destination[at.y] = moved[1];
    destination[at.z] = moved[2];
    destination[at.w] = moved[3];
  }`;

/** @type {(keys: Words) => Uint32Array<ArrayBuffer>} */
function sortedPlaces(keys) {
  const both = new BigUint64Array(keys.length).map((_, i) => (BigInt(keys[i]) << 32n) | BigInt(i)).sort();
  return Uint32Array.from(both, (pair) => Number(pair & 0xffffffffn));
}

/** @type {(device: GPUDevice, most: number) => {output: GPUBuffer, cases: Case[]}} */
export function makeCases(device, most) {
  // The copy moves whole vectors.
  const room = 4 * Math.ceil(most / 4);
  const mostKeys = Math.min(most, MOST_KEYS);
  const floats = randomFloats(room, 1);
  const flags = randomWords(room, 2);
  for (let i = 0; i < room; i++) flags[i] &= 1;
  const keys = randomWords(mostKeys, 3);
  const places = keys.map((_, i) => i);
  const [floatsIn, flagsIn, keysIn, placesIn] = [floats, flags, keys, places].map((a) => upload(device, a));
  const [output, keysOut, count] = [room, mostKeys, 1].map((words) => allocate(device, words));

  const sums = new Float32Array(most);
  const keepSum = (/** @type {number} */ i, /** @type {number} */ sum) => {
    sums[i] = sum;
  };
  treeScan(most, (i) => floats[i], addFloats, keepSum);
  const segmentSums = (/** @type {number} */ n) => {
    const words = new Uint32Array(floats.buffer).slice(0, n);
    for (let i = 1; i < n; i++) if (!flags[i]) words[i] += words[i - 1];
    return words;
  };
  const keptFloats = (/** @type {number} */ n) => {
    const kept = new Float32Array(n);
    let size = 0;
    for (let i = 0; i < n; i++) if (flags[i]) kept[size++] = floats[i];
    return kept.subarray(0, size);
  };

  /** @type {Case[]} */
  const cases = [
    {
      name: "A shader that copies",
      most,
      recorder: (_, n) => {
        const bound = [floatsIn, output].map((buffer) => ({ buffer, size: 16 * Math.ceil(n / 4) }));
        return shader(device, COPY, bound, 16, Math.ceil(n / (16 * 4096)));
      },
      expected: (n) => floats.subarray(0, n),
    },
    {
      name: "inclusiveScan, f32",
      most,
      recorder: (gpu, n) => (encoder) => gpu.inclusiveScan(encoder, floatsIn, output, n, { type: "f32" }),
      expected: (n) => sums.subarray(0, n),
    },
    {
      name: "inclusiveScan byFlags, u32",
      most,
      recorder: (gpu, n) => (encoder) =>
        gpu.inclusiveScan(encoder, floatsIn, output, byFlags(flagsIn, n), { type: "u32" }),
      expected: segmentSums,
    },
    {
      name: "reduce, f32",
      most,
      recorder: (gpu, n) => (encoder) => gpu.reduce(encoder, floatsIn, output, n, { type: "f32" }),
      expected: (n) => sums.subarray(n - 1, n),
    },
    {
      name: "selectFlagged, half",
      most,
      recorder: (gpu, n) => (encoder) => gpu.selectFlagged(encoder, floatsIn, flagsIn, output, count, n),
      expected: keptFloats,
    },
    {
      name: "sort, u32",
      most: mostKeys,
      recorder: (gpu, n) => (encoder) => gpu.sort(encoder, keysIn, output, n, { type: "u32" }),
      expected: (n) => keys.slice(0, n).sort(),
    },
    {
      name: "sortPairs, u32",
      most: mostKeys,
      recorder: (gpu, n) => (encoder) =>
        gpu.sortPairs(encoder, keysIn, placesIn, keysOut, output, n, { type: "u32" }),
      expected: (n) => sortedPlaces(keys.subarray(0, n)),
    },
  ];
  return { output, cases };
}
