// Turns a knot of coloured points on the canvas.
import { deviceDescriptor } from "upsweep";
import { makeRenderer } from "./depth-sort.js";

const POINTS = 200_000;

const adapter = await navigator.gpu?.requestAdapter();
if (!adapter) {
  document.body.textContent = "This browser offers no WebGPU adapter.";
  throw new Error(document.body.textContent);
}
const device = await adapter.requestDevice(deviceDescriptor(adapter));
const canvas = /** @type {GPUCanvasContext} */ (document.querySelector("canvas")?.getContext("webgpu"));
const format = navigator.gpu.getPreferredCanvasFormat();
canvas.configure({ device, format });

// Each point is x, y, z and a hue.
const points = new Float32Array(4 * POINTS);
const scatter = () => 0.12 * (Math.random() + Math.random() - 1);
for (let i = 0; i < POINTS; i++) {
  const t = 2 * Math.PI * Math.random();
  const radius = 1 + 0.45 * Math.cos(3 * t);
  const centre = [radius * Math.cos(2 * t), radius * Math.sin(2 * t), 0.6 * Math.sin(3 * t)];
  points.set([...centre.map((x) => x + scatter()), t], 4 * i);
}

const { drawFrame } = makeRenderer(device, format, points);
requestAnimationFrame(async function turn(milliseconds) {
  await drawFrame(canvas.getCurrentTexture(), milliseconds / 3000);
  requestAnimationFrame(turn);
});
