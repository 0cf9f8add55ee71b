// A device with a context, and one check for each verb that runs it and compares every bit.
import { byFlags, Context, onDevice } from "upsweep";
import { download, submit, upload } from "../../page/rig.js";
import { ARRAYS, gathered, inclusiveScan, randomItems, shifted, sortedPlaces } from "./answers.js";
import { expectBits } from "./harness.js";

const UNTOUCHED = 0x5eed;
const MARGIN = 5;

export class Station {
  constructor(device, options) {
    Object.assign(this, { device, options, gpu: new Context(device, options) });
  }

  with(options, device = this.device) {
    return new Station(device, { ...this.options, ...options });
  }

  upload(items) {
    return upload(this.device, items);
  }

  /** `record` returns the promises of its calls. */
  submit(record) {
    return submit(this.device, (encoder) => Promise.all([record(encoder)].flat()));
  }

  /** Outputs are longer than they need be, to show a write past the end. */
  output(n) {
    return this.upload(new Uint32Array(n + MARGIN).fill(UNTOUCHED));
  }

  async expectOutput(name, buffer, expected, offset = 0) {
    const whole = new Uint32Array(buffer.size / 4).fill(UNTOUCHED);
    whole.set(new Uint32Array(expected.buffer, expected.byteOffset, expected.length), offset / 4);
    expectBits(name, await download(this.device, buffer), whole);
  }

  async fallbacks() {
    return (await download(this.device, this.gpu.fallbackCounter))[0];
  }

  /** With a `count`, the length is on the device, and the items are its capacity. */
  length(items, count) {
    if (count === undefined) return [items.length, items.length];
    const word = { buffer: this.upload(Int32Array.of(1, 2, 3, count, 4)), offset: 12 };
    return [
      onDevice(word, items.length, count < 0 ? "i32" : "u32"),
      Math.min(Math.max(count, 0), items.length),
    ];
  }

  /** `loop` does what `options.op` does. `empty` is the result of no items. */
  async checkScans(items, options, loop, { empty = options.init ?? 0, heads, count } = {}) {
    const [length, n] = this.length(items, count);
    const shape = heads ? byFlags(this.upload(heads), length) : length;
    const [input, inclusive, exclusive] = [
      this.upload(items),
      this.output(items.length),
      this.output(items.length),
    ];
    await this.submit((encoder) => [
      this.gpu.inclusiveScan(encoder, input, inclusive, shape, options),
      this.gpu.exclusiveScan(encoder, input, exclusive, shape, options),
    ]);
    const expected = inclusiveScan(items.slice(0, n), loop, options.init, heads);
    await this.expectOutput("inclusiveScan", inclusive, expected);
    await this.expectOutput("exclusiveScan", exclusive, shifted(expected, empty, heads));
  }

  async checkReduce(items, options, loop, { empty = options.init ?? 0, count, offset = 0 } = {}) {
    const [length, n] = this.length(items, count);
    const [input, buffer] = [this.upload(items), this.output(1)];
    await this.submit((encoder) => this.gpu.reduce(encoder, input, { buffer, offset }, length, options));
    const total = inclusiveScan(items.slice(0, n), loop, options.init).at(-1) ?? empty;
    await this.expectOutput("reduce", buffer, ARRAYS[options.type].of(total), offset);
  }

  async checkSelect(items, flags, { count, offset = 0 } = {}) {
    const [length, n] = this.length(items, count);
    const [input, marks, output, buffer] = [
      this.upload(items),
      this.upload(flags),
      this.output(items.length),
      this.output(1),
    ];
    await this.submit((encoder) =>
      this.gpu.selectFlagged(encoder, input, marks, output, { buffer, offset }, length),
    );
    const expected = items.filter((_, i) => i < n && flags[i] !== 0);
    await this.expectOutput("selectFlagged", output, expected);
    await this.expectOutput("count", buffer, Uint32Array.of(expected.length), offset);
  }

  async checkSort(keys, options, { count } = {}) {
    const [length, n] = this.length(keys, count);
    const [input, output] = [this.upload(keys), this.output(keys.length)];
    await this.submit((encoder) => this.gpu.sort(encoder, input, output, length, options));
    await this.expectOutput("sort", output, gathered(keys, sortedPlaces(keys.slice(0, n), options)));
  }

  async checkSortPairs(keys, options, { count } = {}) {
    const [length, n] = this.length(keys, count);
    const values = randomItems("u32", keys.length, 77);
    const buffers = [
      this.upload(keys),
      this.upload(values),
      this.output(keys.length),
      this.output(keys.length),
    ];
    await this.submit((encoder) => this.gpu.sortPairs(encoder, ...buffers, length, options));
    const places = sortedPlaces(keys.slice(0, n), options);
    await this.expectOutput("keysOut", buffers[2], gathered(keys, places));
    await this.expectOutput("valuesOut", buffers[3], gathered(values, places));
  }

  /** Around the ends of vectors, bindings and tiles, and then seeded random ones. */
  tellingSizes() {
    const threads = 8 * (this.options.lanes ?? 32);
    const ends = [12, 16, 32, 64].flatMap((each) => [-1, 0, 1].map((past) => each * threads + past));
    return [0, 1, 2, 3, 4, 5, 33, ...ends, ...randomItems("u32", 3, threads).map((word) => word % 50_000)];
  }
}
