# The oldest CUDA toolkit that Upsweep supports.
channels:
  - conda-forge
dependencies:
  - cuda-version=12.4
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-nvdisasm
