// TypeScript's own declarations lack these two, which the page and the example use.
declare const GPUBufferUsage: Record<
  "MAP_READ" | "COPY_SRC" | "COPY_DST" | "UNIFORM" | "STORAGE" | "INDIRECT",
  number
>;
declare const GPUMapMode: Record<"READ", number>;
