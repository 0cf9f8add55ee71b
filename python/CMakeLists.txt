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

file(GLOB device_sources CONFIGURE_DEPENDS native/kernels/*.cu)
set(host_sources native/kernels/host.cpp)
foreach(source IN LISTS device_sources)
  cmake_path(GET source STEM name)
  if(NOT name STREQUAL device)
    file(CONFIGURE OUTPUT host/${name}.cpp CONTENT "#include \"@source@\"\n" @ONLY)
    list(APPEND host_sources "${CMAKE_CURRENT_BINARY_DIR}/host/${name}.cpp")
  endif()
endforeach()

# As the GPU's kernels are for the card at hand, the host's use AVX2 if this processor has it.
include(CheckSourceRuns)
if(NOT DEFINED UPSWEEP_AVX2)
  check_source_runs(CXX "int main() { return !__builtin_cpu_supports(\"avx2\") || !__builtin_cpu_supports(\"fma\"); }"
                    UPSWEEP_AVX2)
endif()
set(host_options -ffp-contract=off -fno-trapping-math -fopenmp-simd "$<$<BOOL:${UPSWEEP_AVX2}>:-mavx2$<SEMICOLON>-mfma>")
set_source_files_properties(${host_sources} PROPERTIES COMPILE_OPTIONS "${host_options}")

file(GLOB binding_sources CONFIGURE_DEPENDS native/*.cpp)
add_library(host_side OBJECT ${binding_sources} ${host_sources})
set_target_properties(host_side PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
nanobind_build_library(nanobind-static)
target_link_libraries(host_side PUBLIC upsweep::upsweep nanobind-static)
target_compile_options(host_side PRIVATE -Wall -Wextra)
target_compile_definitions(host_side PRIVATE UPSWEEP_VERSION="${version}" UPSWEEP_PYTHON_USES_AVX2=$<BOOL:${UPSWEEP_AVX2}>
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
