# Each target installs what it needs, and leaves the rest to CMake.
PREFIX ?= /usr/local
FILE ?= README.md
JOBS ?= $(shell nproc)
# With AMD chips, as in GPU_ARCH=gfx942 or GPU_ARCH="gfx90a;gfx1100", the build uses ROCm.
PRESET = $(if $(GPU_ARCH),hip,default)
UPSWEEP_BUILD = build/$(PRESET)
export PREFIX FILE JOBS GPU_ARCH UPSWEEP_BUILD

.PHONY: demo test test-ptx test-packaging test-python test-mpi test-hip test-compilers test-webgpu webgpu-page test-all lint format install bench sweep labs configure configure-webgpu clean

demo: configure
	@scripts/demo.sh "$$FILE"

test: configure
	cmake --build --preset $(PRESET) -j $(JOBS)
	ctest --preset $(PRESET) -j $(JOBS) --label-exclude 'packaging|ptx|mpi'

test-ptx: configure
	@test -d $(UPSWEEP_BUILD)/tests/ptx || { echo "make $@ needs nvcc" >&2; exit 1; }
	cmake --build --preset $(PRESET) -j $(JOBS) --target ptx-tests
	ctest --preset $(PRESET) -j $(JOBS) --label-regex ptx

test-packaging: configure
	ctest --preset $(PRESET) -j $(JOBS) --label-regex packaging

test-python:
	python/tests/run.sh

test-mpi:
	@scripts/install-packages.sh tests/mpi/packages.txt
	@$(MAKE) --no-print-directory configure
	cmake --build --preset $(PRESET) -j $(JOBS) --target mpi-tests
	ctest --preset $(PRESET) --label-regex mpi

test-hip:
	tests/hip/run.sh

test-compilers:
	tests/compilers/run.sh

test-webgpu: configure-webgpu
	cmake --build --preset webgpu -j $(JOBS)
	ctest --test-dir build/webgpu/webgpu -j $(JOBS) --output-on-failure --no-tests=error --timeout 300

webgpu-page:
	webgpu/js/build.sh
	@echo "The page is at http://localhost:8000/page/"
	python3 -m http.server -b 127.0.0.1 -d webgpu

test-all:
	@$(MAKE) --no-print-directory test test-ptx EVERYTHING=1
	@$(MAKE) --no-print-directory test-packaging test-python test-mpi test-hip test-compilers test-webgpu lint

lint: configure
	@scripts/install-packages.sh scripts/lint-packages.txt
	scripts/lint.sh

format:
	@scripts/install-packages.sh scripts/lint-packages.txt
	scripts/lint.sh --format

labs: configure
	@scripts/run-example.sh labs

bench sweep: configure
	@test -d $(UPSWEEP_BUILD)/bench || { echo "make $@ needs a GPU, and nvcc or GPU_ARCH" >&2; exit 1; }
	@test -n "$$GPU_ARCH" || scripts/install-cub.sh
	cmake --build --preset $(PRESET) -j $(JOBS) --target upsweep-$@
	$(UPSWEEP_BUILD)/bin/upsweep-$@

install:
	@scripts/install-packages.sh scripts/build-packages.txt sim/packages.txt
	cmake --preset install --no-warn-unused-cli
	cmake --build --preset install -j $(JOBS)
	cmake --install build/install --prefix "$$PREFIX"

configure:
	@scripts/install-packages.sh scripts/build-packages.txt scripts/test-packages.txt sim/packages.txt
	@cmake --preset $(PRESET) --log-level=WARNING >/dev/null

configure-webgpu:
	@scripts/install-packages.sh scripts/build-packages.txt webgpu/packages.txt
	@scripts/install-environment.sh webgpu
	@cmake --preset webgpu --log-level=WARNING --no-warn-unused-cli >/dev/null

clean:
	rm -rf build
