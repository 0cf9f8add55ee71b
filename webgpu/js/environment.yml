# Deno is here for its TypeScript 6, the first to declare WebGPU's types.
channels:
  - conda-forge
dependencies:
  - biome=2.4
  - deno=2.8
  - esbuild=0.28
  - nodejs
