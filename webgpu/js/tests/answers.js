// The right answers for the verbs, from plain loops.
import { randomFloats, randomWords, treeScan } from "../../page/loops.js";

export const ARRAYS = { u32: Uint32Array, i32: Int32Array, f32: Float32Array };

export function randomItems(type, n, seed) {
  return type === "f32" ? randomFloats(n, seed) : new ARRAYS[type](randomWords(n, seed).buffer);
}

/** Set flags have any value but zero. */
export function randomFlags(n, oneIn, seed) {
  return randomWords(n, seed).map((word) => ((word >>> 5) % oneIn === 0 ? 1 << (word % 32) : 0));
}

/** `op` need not round or wrap. */
export function inclusiveScan(items, op, init, heads) {
  const cell = new items.constructor(1);
  const rounded = (a, b) => cell.fill(op(a, b))[0];
  const first = init === undefined ? undefined : cell.fill(init)[0];
  const results = items.slice();
  if (heads === undefined) {
    const keep = (i, result) => results.set([result], i);
    treeScan(items.length, (i) => items[i], rounded, keep, first);
    return results;
  }
  const part = (i) => {
    const isHead = i === 0 || heads[i] !== 0;
    return [isHead, isHead && first !== undefined ? rounded(first, items[i]) : items[i]];
  };
  const join = (a, b) => (b[0] ? b : [a[0], rounded(a[1], b[1])]);
  treeScan(items.length, part, join, (i, [, result]) => results.set([result], i));
  return results;
}

export function shifted(results, empty, heads) {
  return results.map((_, i) => (i === 0 || heads?.[i] ? empty : results[i - 1]));
}

export function sortedPlaces(keys, { descending = false, bits } = {}) {
  const rank = (key) => (bits ? Math.floor(((key >>> 0) % 2 ** bits[1]) / 2 ** bits[0]) : key);
  const isLess = (a, b) => (Number.isNaN(b) ? !Number.isNaN(a) : a < b);
  const compare = (a, b) => Number(isLess(b, a)) - Number(isLess(a, b));
  const places = Array.from(keys, (_, i) => i);
  return Uint32Array.from(
    places.sort((a, b) => compare(rank(keys[a]), rank(keys[b])) * (descending ? -1 : 1)),
  );
}

/** By their bits, since a NaN may lose its payload on the way through a number. */
export function gathered(items, places) {
  const words = new Uint32Array(items.buffer);
  return places.map((place) => words[place]);
}
