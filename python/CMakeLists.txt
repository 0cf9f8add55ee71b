# upsweep._native. The kernels are compiled once for the host, and once more by nvcc if there is one.
cmake_minimum_required(VERSION 3.25)
project(upsweep_python LANGUAGES CXX)

option(UPSWEEP_CUDA "Build the GPU kernels, if nvcc is found" ON)
option(UPSWEEP_PYTHON_SIMULATOR "For tests: build an interpreter whose GPU is the simulator" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_CUDA_FLAGS_RELEASE -O2)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

if(UPSWEEP_CUDA AND NOT UPSWEEP_PYTHON_SIMULATOR)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(CMAKE_CUDA_COMPILER)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 90)
    else()
      set(CMAKE_CUDA_ARCHITECTURES native)
    endif()
  endif()
  enable_language(CUDA)
endif()

set(UPSWEEP_BUILD_SIMULATOR ${UPSWEEP_PYTHON_SIMULATOR})
add_subdirectory(.. library)
get_directory_property(version DIRECTORY .. DEFINITION PROJECT_VERSION)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The slowest to build come first.
set(kernels top_k argsort sort float_sums integer_sums extremes products log_sums derived_scans convert compaction
            scans)
set(host_sources native/kernels/host.cpp)
set(device_sources native/kernels/device.cu)
foreach(name IN LISTS kernels)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/native/kernels/${name}.cu")
  file(CONFIGURE OUTPUT host/${name}.cpp CONTENT "#include \"@source@\"\n" @ONLY)
  list(APPEND host_sources "${CMAKE_CURRENT_BINARY_DIR}/host/${name}.cpp")
  list(APPEND device_sources "${source}")
endforeach()

add_library(host_side OBJECT ${host_sources} native/dlpack.cpp native/module.cpp native/own_array.cpp
                             native/verbs.cpp)
set_target_properties(host_side PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
nanobind_build_library(nanobind-static)
target_link_libraries(host_side PUBLIC upsweep::upsweep nanobind-static)
target_compile_options(host_side PRIVATE -Wall -Wextra)
target_compile_definitions(host_side PRIVATE UPSWEEP_VERSION="${version}"
  UPSWEEP_PYTHON_HAS_DEVICE=$<OR:$<BOOL:${CMAKE_CUDA_COMPILER}>,$<BOOL:${UPSWEEP_PYTHON_SIMULATOR}>>)

if(UPSWEEP_PYTHON_SIMULATOR)
  # The simulator has to be in the executable.
  find_package(Python 3.10 REQUIRED COMPONENTS Development.Embed)
  upsweep_add_sim_executable(python-on-simulator UNCHECKED SOURCES tests/simulator/main.cpp ${device_sources})
  target_link_libraries(python-on-simulator PRIVATE host_side Python::Python)
  target_compile_options(python-on-simulator PRIVATE -O1)
  # Its tests hardly run the host's kernels, which build much faster like this.
  target_compile_options(host_side PRIVATE -O0)
  return()
endif()

nanobind_add_module(_native NB_STATIC NOMINSIZE)
target_link_libraries(_native PRIVATE host_side)
if(CMAKE_CUDA_COMPILER)
  target_sources(_native PRIVATE ${device_sources})
  target_compile_options(_native PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
endif()
install(TARGETS _native LIBRARY DESTINATION upsweep)
