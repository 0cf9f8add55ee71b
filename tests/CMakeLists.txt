find_package(GTest REQUIRED)

# One suite, built for each back end.
set(everywhere support/main.cu suite/flat_scan.cu suite/item_types.cu suite/operators.cu suite/adaptors.cu
               suite/bad_input.cu suite/axes.cu suite/segments.cu suite/derived_scans.cu suite/compaction.cu
               suite/sort.cu suite/sort_shapes.cu suite/sort_wide_keys.cu suite/search_sorted.cu suite/top_k.cu suite/group_by.cu suite/ids.cu suite/products.cu
               suite/porting.cu)
set(on_devices suite/context.cu suite/lifetimes.cu suite/policies.cu
               suite/warp_scan.cu suite/block_scan.cu suite/group_verbs.cu suite/group_sort.cu)

add_library(test_support STATIC support/compare.cpp)
target_link_libraries(test_support PUBLIC GTest::gtest upsweep_warnings)

upsweep_add_program(suite SOURCES ${everywhere} ${on_devices} LIBRARIES test_support)
target_compile_options(suite-sim PRIVATE -O1)
foreach(lanes 32 64)
  add_test(NAME suite.simulator.${lanes}_lanes COMMAND suite-sim)
  set_tests_properties(suite.simulator.${lanes}_lanes PROPERTIES
    ENVIRONMENT "UPSWEEP_SIM_LANES=${lanes};UPSWEEP_SIM_SEED=${lanes}" COST 100)
endforeach()

# With the processor's own instructions, the compiler would fuse multiplies and adds if it could.
upsweep_wrap_sources(host_sources host cpp ${everywhere} suite/host_threads.cu)
add_executable(suite-host ${host_sources})
target_link_libraries(suite-host PRIVATE upsweep::upsweep test_support)
target_compile_options(suite-host PRIVATE -march=native -ffp-contract=fast)
foreach(threads 1 3)
  add_test(NAME suite.host.${threads}_threads COMMAND suite-host)
  set_tests_properties(suite.host.${threads}_threads PROPERTIES ENVIRONMENT OMP_NUM_THREADS=${threads})
endforeach()

if(gpu_backend)
  upsweep_wrap_sources(large_inputs ${gpu_backend} ${gpu_extension} suite/large_inputs.cu)
  target_sources(suite-${gpu_backend} PRIVATE ${large_inputs})
  add_test(NAME suite.gpu COMMAND suite-${gpu_backend})
  set_tests_properties(suite.gpu PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
endif()
if(CMAKE_CUDA_COMPILER)
  target_sources(suite-cuda PRIVATE suite/thrust_iterators.cu suite/beside_cub.cu)
endif()

# With nothing to run them on, these add little to support/every_verb.cu, which nvcc compiles too, and to
# the part that ptx/ runs.
if(only_compiles_cuda AND NOT DEFINED ENV{EVERYTHING})
  foreach(name flat_scan beside_cub thrust_iterators axes segments derived_scans compaction sort_shapes sort_wide_keys top_k group_by ids products policies
               lifetimes large_inputs operators bad_input sort adaptors porting context group_sort)
    set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/cuda/${name}.cu" PROPERTIES HEADER_FILE_ONLY ON)
  endforeach()
endif()

option(UPSWEEP_INSPECT_HIP "Test the HIP back end as far as that needs no AMD card" OFF)
if(UPSWEEP_INSPECT_HIP)
  list(TRANSFORM everywhere PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  list(TRANSFORM on_devices PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  add_subdirectory(hip)
endif()

add_subdirectory(project)
add_subdirectory(sim)
if(TARGET upsweep_cudart AND gpu_backend STREQUAL "cuda")
  find_package(CUDAToolkit REQUIRED)
  add_subdirectory(ptx EXCLUDE_FROM_ALL)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND AND NOT UPSWEEP_INSPECT_HIP)
  add_subdirectory(mpi EXCLUDE_FROM_ALL)
endif()
