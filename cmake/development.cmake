# Settings for Upsweep's own tests, examples and benchmark.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_HIP_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

option(UPSWEEP_CUDA "Build for CUDA too, if nvcc is found" ON)
option(UPSWEEP_HIP "Build for AMD's CMAKE_HIP_ARCHITECTURES, in place of CUDA" OFF)

# gpu_backend is cuda, hip or nothing.
if(UPSWEEP_HIP)
  enable_language(HIP)
  set(gpu_backend hip)
  set(gpu_extension hip)
elseif(UPSWEEP_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    if(no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
    else()
      set(CMAKE_CUDA_ARCHITECTURES native)
    endif()
  endif()
  enable_language(CUDA)
  # With no GPU and no chip named, nothing will run. Optimizing and assembling would take most of the build.
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL "90-virtual" AND no_gpu)
    set(only_compiles_cuda TRUE)
    set(CMAKE_CUDA_FLAGS_RELEASE "")
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
      set(CMAKE_CUDA_FLAGS_RELEASE --Ofast-compile=max)
    endif()
  endif()
  set(gpu_backend cuda)
  set(gpu_extension cu)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>")
endif()

add_library(upsweep_warnings INTERFACE)
target_compile_options(upsweep_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall;-Wextra;-Wshadow;-Werror>"
  # Clang finds deprecated calls inside libstdc++.
  "$<$<COMPILE_LANGUAGE:HIP>:-Wno-deprecated-declarations>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Werror>")

# A source has one language in a folder, so each other back end includes it from a file of its own.
function(upsweep_wrap_sources result backend extension)
  set(wrappers "")
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM name)
    cmake_path(ABSOLUTE_PATH source)
    set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/${backend}/${name}.${extension}")
    file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"@source@\"\n" @ONLY)
    list(APPEND wrappers "${wrapper}")
  endforeach()
  set(${result} ${wrappers} PARENT_SCOPE)
endfunction()

add_custom_target(gpu-programs)

# Builds NAME-sim, and NAME-cuda or NAME-hip where there is such a compiler, from the same .cu files.
function(upsweep_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNCHECKED" "" "SOURCES;LIBRARIES")
  if(arg_UNCHECKED)
    set(mode UNCHECKED)
  endif()
  upsweep_add_sim_executable(${name}-sim ${mode} SOURCES ${arg_SOURCES})
  target_link_libraries(${name}-sim PRIVATE upsweep_warnings ${arg_LIBRARIES})
  if(NOT gpu_backend)
    return()
  endif()
  upsweep_wrap_sources(sources ${gpu_backend} ${gpu_extension} ${arg_SOURCES})
  add_executable(${name}-${gpu_backend} ${sources})
  target_link_libraries(${name}-${gpu_backend} PRIVATE upsweep::upsweep upsweep_warnings ${arg_LIBRARIES})
  add_dependencies(gpu-programs ${name}-${gpu_backend})
endfunction()
