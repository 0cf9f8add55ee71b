// What the verbs take.

/** A whole buffer, or the part of one from `offset` on. Offsets and sizes count bytes. */
export type Items = GPUBuffer | { buffer: GPUBuffer; offset?: number; size?: number };

export type ItemType = "u32" | "i32" | "f32";

/** WGSL that declares `fn op(earlier: T, later: T) -> T`, and anything that this needs. */
export interface Wgsl {
  wgsl: string;
}

export type Operator = "plus" | "times" | "minimum" | "maximum" | "bit_and" | "bit_or" | "bit_xor" | Wgsl;

export interface ScanOptions {
  type: ItemType;
  /** The default is `"plus"`. */
  op?: Operator;
  /** It comes before the first item of each segment. */
  init?: number;
}

export interface SortOptions {
  /** Of the keys. Values are any 32 bits. */
  type: ItemType;
  descending?: boolean;
  /** Takes only the bits `[begin, end)` of an integer key, read as unsigned. */
  bits?: readonly [begin: number, end: number];
}

/** None of these changes a result. Where a size is not given, the device's limits decide. */
export interface ContextOptions {
  /** Leaves the device's subgroups unused. */
  emulateSubgroups?: boolean;
  /** The width of a warp: 4, 8, 16 or 32. Subgroups are used where they are at least this wide. */
  lanes?: number;
  /** How many more times a tile asks for an earlier tile's result before it does that work itself. */
  patience?: number;
  /** Runs the tiles in the worst order, to show what a device that promises no progress might do. */
  lastTileFirst?: boolean;
  scanItemsPerThread?: number;
  sortKeysPerThread?: number;
}

export interface OnDevice {
  readonly count: Items;
  readonly capacity: number;
  readonly type: "u32" | "i32";
}

export type Length = number | OnDevice;

export interface ByFlags {
  readonly heads: Items;
  readonly n: Length;
}

/** A length that an earlier dispatch wrote, clamped to `[0, capacity]`. Items past it are untouched. */
export function onDevice(count: Items, capacity: number, type: "u32" | "i32" = "u32"): OnDevice {
  return { count, capacity, type };
}

/** A segment starts at item 0 and at each flag that is not zero. */
export function byFlags(heads: Items, n: Length): ByFlags {
  return { heads, n };
}
