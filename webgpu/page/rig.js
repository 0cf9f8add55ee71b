// The plumbing that a program around Upsweep would have of its own.

/** @typedef {import("./loops.js").Words} Words */
/** @typedef {(encoder: GPUCommandEncoder) => unknown} Recorder */

/** @type {() => Promise<GPUAdapter>} */
export async function requestAdapter() {
  if (!navigator.gpu)
    throw new Error("This browser has no WebGPU, or the page is not on https or localhost.");
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("This browser offers no WebGPU adapter.");
  return adapter;
}

/** @type {(device: GPUDevice, words: number) => GPUBuffer} */
export function allocate(device, words) {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  return device.createBuffer({ size: 4 * words, usage });
}

/** @type {(device: GPUDevice, items: Words) => GPUBuffer} */
export function upload(device, items) {
  const buffer = allocate(device, items.length);
  device.queue.writeBuffer(buffer, 0, items);
  return buffer;
}

/**
 * Submits what `record` records, and waits for that and for what `record` returns.
 * @type {(device: GPUDevice, record: Recorder) => Promise<void>}
 */
export async function submit(device, record) {
  const encoder = device.createCommandEncoder();
  const accepted = record(encoder);
  device.queue.submit([encoder.finish()]);
  await Promise.all([accepted, device.queue.onSubmittedWorkDone()]);
}

/** @type {(device: GPUDevice, buffer: GPUBuffer, words?: number) => Promise<Uint32Array<ArrayBuffer>>} */
export async function download(device, buffer, words = buffer.size / 4) {
  const size = 4 * words;
  const mappable = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  await submit(device, (encoder) => encoder.copyBufferToBuffer(buffer, 0, mappable, 0, size));
  await mappable.mapAsync(GPUMapMode.READ);
  const items = new Uint32Array(mappable.getMappedRange().slice(0));
  mappable.destroy();
  return items;
}

/**
 * Runs a shader's `main`, with one buffer for each binding of group 0.
 * @type {(device: GPUDevice, code: string, buffers: GPUBufferBinding[], columns: number, rows?: number) => Recorder}
 */
export function shader(device, code, buffers, columns, rows = 1) {
  const module = device.createShaderModule({ code });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const entries = buffers.map((resource, binding) => ({ binding, resource }));
  const group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  return (encoder) => {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    pass.dispatchWorkgroups(columns, rows);
    pass.end();
  };
}
