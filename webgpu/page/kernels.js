// Builds and dispatches the files in ../shaders, as the C++ library does, with tiles that fit any device.

const WARPS = 8;
const KEYS = 12;
const CELL_WORDS = 8;
const PATIENCE = 256;
const LAST_TILE_FIRST = false;
const JOB_WORDS = 12;
const MOST_COUNTING_WORKGROUPS = 1024;
const SCAN_FILES = ["scan/float_extremes", "scan/plain_items", "scan/tree", "scan/look_back", "scan/tile"];

export const SUM = "fn op(a: T, b: T) -> T { return a + b; }";

async function shaderFile(name) {
  const response = await fetch(new URL(`../shaders/${name}.wgsl`, import.meta.url));
  if (!response.ok) throw new Error(`cannot load ${name}.wgsl: ${response.status} ${response.statusText}`);
  return response.text();
}

function declare([name, value]) {
  return `const ${name} = ${value}${typeof value === "number" ? "u" : ""};`;
}

// Each verb returns a function that records it into a command encoder.
export class Kernels {
  constructor(device, {native, lanes}) {
    Object.assign(this, {device, native, lanes, threads: WARPS * lanes});
    this.fallbacks = this.storage(1);
    // A binding cannot be empty.
    this.noInput = {buffer: this.storage(4)};
    this.noOutput = {buffer: this.storage(4)};
  }

  storage(words) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    return this.device.createBuffer({size: 4 * words, usage});
  }

  async compile(entryPoint, files, constants, inputs, outputs, declarations = "") {
    const layer = [this.native ? "subgroup/native" : "subgroup/emulated", "subgroup/common", "grid"];
    const shape = {
      UP_LANES: this.lanes,
      UP_THREADS: this.threads,
      LANE_BITS: Math.log2(this.lanes),
      THREAD_BITS: Math.log2(this.threads),
    };
    const code = [
      this.native ? "enable subgroups;" : "",
      declarations,
      ...Object.entries({...shape, ...constants}).map(declare),
      ...(await Promise.all([...layer, ...files].map(shaderFile))),
    ].join("\n");
    const module = this.device.createShaderModule({code});
    const [complaint] = (await module.getCompilationInfo()).messages.filter(({type}) => type === "error");
    if (complaint)
      throw new Error(`${entryPoint}: ${complaint.message}\n${code.split("\n")[complaint.lineNum - 1]}`);

    const types = [
      "uniform", "storage", "storage", ...Array(inputs).fill("read-only-storage"),
      ...Array(outputs).fill("storage")
    ];
    const entries =
        types.map((type, binding) => ({binding, visibility: GPUShaderStage.COMPUTE, buffer: {type}}));
    const layout =
        this.device.createPipelineLayout({bindGroupLayouts: [this.device.createBindGroupLayout({entries})]});
    return this.device.createComputePipelineAsync({layout, compute: {module, entryPoint}});
  }

  // Each step is { pipeline, tiles, job, bound }.
  recorder(n, cells, steps) {
    const dispatches = steps.map(({pipeline, tiles, job, bound}) => {
      const uniform = this.device.createBuffer(
          {size: 4 * JOB_WORDS, usage: GPUBufferUsage.UNIFORM, mappedAtCreation: true});
      new Uint32Array(uniform.getMappedRange()).set([n, tiles, PATIENCE, LAST_TILE_FIRST, ...job]);
      uniform.unmap();
      const resources = [{buffer: uniform}, {buffer: this.fallbacks}, {buffer: cells}, ...bound];
      const entries = resources.map((resource, binding) => ({binding, resource}));
      const rows = Math.ceil(tiles / this.device.limits.maxComputeWorkgroupsPerDimension);
      const group = this.device.createBindGroup({layout: pipeline.getBindGroupLayout(0), entries});
      return {pipeline, group, columns: Math.ceil(tiles / rows), rows};
    });
    return (encoder) => {
      encoder.clearBuffer(cells);
      const pass = encoder.beginComputePass();
      for (const {pipeline, group, columns, rows} of dispatches) {
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group);
        pass.dispatchWorkgroups(columns, rows);
      }
      pass.end();
    };
  }

  // `outputs` gives the two output bindings, from the bytes that come before the last tile.
  async tiled(entryPoint, file, {input, flags, n, type = "u32", op = SUM, segmented = false, job}, outputs) {
    const VECTORS = segmented ? 4 : 8;
    const constants = {VECTORS, CELL_WORDS, SEGMENTED: segmented};
    const pipeline =
        await this.compile(entryPoint, [...SCAN_FILES, file], constants, 4, 2, `${op}\nalias T = ${type};`);
    const tileItems = 4 * VECTORS * this.threads;
    const tiles = Math.ceil(n / tileItems);
    const whole = 4 * (tiles - 1) * tileItems;
    const bothWays = (buffer) =>
        [buffer && whole ? {buffer, size: whole} : this.noInput, buffer ? {buffer} : this.noInput];
    const bound = [...bothWays(input), ...bothWays(flags), ...outputs(whole)];
    return this.recorder(n, this.storage(2 * tiles * CELL_WORDS), [{pipeline, tiles, job, bound}]);
  }

  // An exclusive scan starts from `emptyBits`.
  scan(input, buffer, n, {type, op, heads, exclusive = false, emptyBits = 0}) {
    const call =
        {input, flags: heads, n, type, op, segmented: Boolean(heads), job: [exclusive, false, emptyBits]};
    return this.tiled(
        "scan", "scan/scan", call,
        (whole) => [whole ? {buffer, size: whole} : this.noOutput, {buffer, offset: whole}]);
  }

  reduce(input, buffer, n, {type, op}) {
    return this.tiled("reduce", "scan/scan", {input, n, type, op, job: []}, () => [this.noOutput, {buffer}]);
  }

  selectFlagged(input, flags, buffer, count, n) {
    const call = {input, flags, n, job: [true, true, 0]};
    return this.tiled("select_flagged", "scan/select", call, () => [{buffer}, {buffer: count}]);
  }

  // Ascending, for u32 keys. `from` and `to` are [keys] or [keys, values].
  async sort(from, to, n) {
    const digitBits = Math.log2(this.threads);
    const passes = Math.ceil(32 / digitBits);
    const tiles = Math.ceil(n / (KEYS * this.threads));
    const constants = {KEYS, MOST_PASSES: passes, FLOAT_KEYS: false, PAIRS: from.length === 2};
    const counting = (entryPoint) =>
        this.compile(entryPoint, ["sort/digits", "sort/histogram"], constants, 1, 0);
    const pipeline =
        await this.compile("sort_pass", ["sort/digits", "sort/look_back", "sort/pass"], constants, 2, 2);

    const keys = [{buffer: from[0]}];
    const steps = [
      {
        pipeline: await counting("count_digits"),
        tiles: Math.min(tiles, MOST_COUNTING_WORKGROUPS),
        job: [0, 0, ~0],
        bound: keys
      },
      {pipeline: await counting("find_starts"), tiles: passes, job: [], bound: keys},
    ];
    const turns = [to, to.map(() => this.storage(n))];
    const target = (pass) => (pass < 0 ? from : turns[(passes - 1 - pass) % 2]);
    const bind = ([buffer, values], none) => [{buffer}, values ? {buffer: values} : none];
    for (let pass = 0; pass < passes; pass++) {
      const bound = [...bind(target(pass - 1), this.noInput), ...bind(target(pass), this.noOutput)];
      steps.push({pipeline, tiles, job: [0, pass * digitBits, ~0, pass, ~0], bound});
    }
    return this.recorder(n, this.storage((passes + 2 * tiles) * this.threads), steps);
  }
}
