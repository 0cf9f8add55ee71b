// Seeded input, and the right answers from plain loops.

/** @typedef {Uint32Array<ArrayBuffer> | Int32Array<ArrayBuffer> | Float32Array<ArrayBuffer>} Words */

/** @type {(n: number, seed: number) => Uint32Array<ArrayBuffer>} */
export function randomWords(n, seed) {
  const words = new Uint32Array(n);
  let state = Math.imul(seed + 1, 0x9e3779b9) | 1;
  for (let i = 0; i < n; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    words[i] = state;
  }
  return words;
}

/**
 * Of both signs and many sizes, so that another order gives other bits.
 * @type {(n: number, seed: number) => Float32Array<ArrayBuffer>}
 */
export function randomFloats(n, seed) {
  const words = randomWords(n, seed);
  const floats = new Float32Array(words.buffer);
  for (let i = 0; i < n; i++) floats[i] = (words[i] | 0) / (1 << (23 + (words[i] & 7)));
  return floats;
}

/** @type {(a: number, b: number) => number} */
export const addFloats = (a, b) => Math.fround(a + b);

/**
 * The definition of the order of operations: calls `use(i, result)` with each running result.
 * @type {<T>(n: number, item: (i: number) => T, op: (a: T, b: T) => T, use: (i: number, result: T) => void,
 *            init?: T) => void}
 */
export function treeScan(n, item, op, use, init) {
  const subtrees = [];
  /** @type {ReturnType<typeof item>[]} */
  const folds = [];
  let depth = 0;
  for (let i = 0; i < n; i++) {
    let total = item(i);
    for (let m = i; m & 1; m >>= 1) total = op(subtrees[--depth], total);
    subtrees[depth] = total;
    if (depth > 0) folds[depth] = op(folds[depth - 1], total);
    else folds[0] = init === undefined ? total : op(init, total);
    use(i, folds[depth++]);
  }
}

/** @type {(a: Words, b: Words) => number} the first place where the bits differ, or -1 */
export function firstDifference(a, b) {
  const [left, right] = [a, b].map((items) => new Uint32Array(items.buffer, items.byteOffset, items.length));
  for (let i = 0; i < Math.max(left.length, right.length); i++) if (left[i] !== right[i]) return i;
  return -1;
}
