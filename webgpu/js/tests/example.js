// The depth sort, as its page runs it.
import { makeRenderer } from "../../example/depth-sort.js";
import { download } from "../../page/rig.js";
import { gathered, randomItems, sortedPlaces } from "./answers.js";
import { expect, expectBits, test } from "./harness.js";

test("the example draws the points in view, from far to near", async ({ device }) => {
  const n = 5000;
  const points = Float32Array.from(randomItems("i32", 4 * n, 1), (word) => word / 2 ** 30);
  const { RENDER_ATTACHMENT, COPY_SRC } = GPUTextureUsage;
  const target = device.createTexture({
    size: [64, 64],
    format: "rgba8unorm",
    usage: RENDER_ATTACHMENT | COPY_SRC,
  });
  const scene = makeRenderer(device, target.format, points);
  for (const radians of [0, 2]) {
    await scene.drawFrame(target, radians);
    const [depths, inView, draw] = await Promise.all(
      [scene.depths, scene.inView, scene.draw].map((b) => download(device, b)),
    );
    const seen = inView.map((_, i) => i).filter((i) => inView[i]);
    expect(seen.length > n / 10 && seen.length < n, `${seen.length} points are in view`);
    expectBits("the draw's arguments", draw, Uint32Array.of(4, seen.length, 0, 0));
    const places = sortedPlaces(new Float32Array(gathered(depths, seen).buffer), { descending: true });
    expectBits("the order", await download(device, scene.order, seen.length), gathered(seen, places));
  }

  const encoder = device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture: target }, { buffer: scene.depths, bytesPerRow: 256 }, [64, 64]);
  device.queue.submit([encoder.finish()]);
  expect(new Set(await download(device, scene.depths, 64 * 64)).size > 100, "the picture is blank");
});
