// Translucent points must be drawn from far to near. How many are in view is known only on the device, where
// it serves as the sort's length and the draw's instance count.
import { Context, onDevice } from "upsweep";

const CAMERA = `
  @group(0) @binding(0) var<uniform> angle: f32;
  @group(0) @binding(1) var<storage> points: array<vec4f>;

  // The place on the screen, and the depth.
  fn project(point: vec4f) -> vec3f {
    let depth = 2.4 + point.z * cos(angle) - point.x * sin(angle);
    return vec3(1.8 * vec2(point.x * cos(angle) + point.z * sin(angle), point.y) / depth, depth);
  }`;

const CULL = `${CAMERA}
  @group(0) @binding(2) var<storage, read_write> depths: array<f32>;
  @group(0) @binding(3) var<storage, read_write> ids: array<u32>;
  @group(0) @binding(4) var<storage, read_write> in_view: array<u32>;

  @compute @workgroup_size(128)
  fn cull(@builtin(global_invocation_id) thread: vec3u) {
    let i = thread.x;
    if i >= arrayLength(&points) { return; }
    let seen = project(points[i]);
    depths[i] = seen.z;
    ids[i] = i;
    in_view[i] = u32(seen.z > 0.1 && all(abs(seen.xy) < vec2(1.05)));
  }`;

const DRAW = `${CAMERA}
  @group(0) @binding(2) var<storage> order: array<u32>;

  struct Corner {
    @builtin(position) place: vec4f,
    @location(0) offset: vec2f,
    @location(1) colour: vec3f,
  }

  @vertex
  fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let point = points[order[instance]];
    let seen = project(point);
    let offset = 2.0 * vec2(f32(vertex % 2u), f32(vertex / 2u)) - 1.0;
    let colour = 0.55 + 0.45 * cos(point.w + vec3(0.0, 2.1, 4.2));
    return Corner(vec4(seen.xy + 0.03 * offset / seen.z, 0.0, 1.0), offset, colour);
  }

  @fragment
  fn shade(at: Corner) -> @location(0) vec4f {
    return vec4(at.colour, 1.0) * 0.5 * max(1.0 - dot(at.offset, at.offset), 0.0);
  }`;

/**
 * @param {GPUDevice} device
 * @param {GPUTextureFormat} format
 * @param {Float32Array<ArrayBuffer>} points four floats each
 */
export function makeRenderer(device, format, points) {
  const gpu = new Context(device);
  const n = points.length / 4;
  const { STORAGE, UNIFORM, INDIRECT, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const makeBuffer = (/** @type {number} */ words, usage = STORAGE) =>
    device.createBuffer({ size: 4 * words, usage: usage | COPY_SRC | COPY_DST });
  const [depths, ids, inView, keptDepths, order] = Array.from({ length: 5 }, () => makeBuffer(n));
  const [angle, cloud, draw] = [makeBuffer(1, UNIFORM), makeBuffer(4 * n), makeBuffer(4, STORAGE | INDIRECT)];
  device.queue.writeBuffer(cloud, 0, points);
  // drawIndirect's arguments: four vertices, and then the count of instances.
  device.queue.writeBuffer(draw, 0, Uint32Array.of(4));
  const count = { buffer: draw, offset: 4 };

  const culling = device.createComputePipeline({
    layout: "auto",
    compute: { module: device.createShaderModule({ code: CULL }) },
  });
  const module = device.createShaderModule({ code: DRAW });
  const over = /** @type {const} */ ({
    operation: "add",
    srcFactor: "one",
    dstFactor: "one-minus-src-alpha",
  });
  const drawing = device.createRenderPipeline({
    layout: "auto",
    vertex: { module },
    primitive: { topology: "triangle-strip" },
    fragment: { module, targets: [{ format, blend: { color: over, alpha: over } }] },
  });
  /** @type {(pipeline: GPUPipelineBase, ...buffers: GPUBuffer[]) => GPUBindGroup} */
  const bind = (pipeline, ...buffers) =>
    device.createBindGroup({
      layout: pipeline.getBindGroupLayout(0),
      entries: [angle, cloud, ...buffers].map((buffer, binding) => ({ binding, resource: { buffer } })),
    });
  const [toCull, toDraw] = [bind(culling, depths, ids, inView), bind(drawing, order)];

  /** @type {(target: GPUTexture, radians: number) => Promise<unknown>} */
  function drawFrame(target, radians) {
    device.queue.writeBuffer(angle, 0, Float32Array.of(radians));
    const encoder = device.createCommandEncoder();
    const cull = encoder.beginComputePass();
    cull.setPipeline(culling);
    cull.setBindGroup(0, toCull);
    cull.dispatchWorkgroups(Math.ceil(n / 128));
    cull.end();

    const farFirst = /** @type {const} */ ({ type: "f32", descending: true });
    const accepted = Promise.all([
      gpu.selectFlagged(encoder, depths, inView, keptDepths, count, n),
      gpu.selectFlagged(encoder, ids, inView, order, count, n),
      gpu.sortPairs(encoder, keptDepths, order, keptDepths, order, onDevice(count, n), farFirst),
    ]);

    const paint = encoder.beginRenderPass({
      colorAttachments: [{ view: target.createView(), loadOp: "clear", storeOp: "store" }],
    });
    paint.setPipeline(drawing);
    paint.setBindGroup(0, toDraw);
    paint.drawIndirect(draw, 0);
    paint.end();
    device.queue.submit([encoder.finish()]);
    return accepted;
  }

  return { drawFrame, depths, inView, order, draw };
}
