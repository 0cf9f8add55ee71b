# The checker's PTX route, on programs that nvcc builds as a user's build would. `make test-ptx` runs these.
add_custom_target(ptx-tests)

function(upsweep_add_ptx_program name)
  add_executable(ptx-${name} ${ARGN})
  set_target_properties(ptx-${name} PROPERTIES CUDA_ARCHITECTURES 90-virtual CUDA_RUNTIME_LIBRARY Shared)
  target_compile_options(ptx-${name} PRIVATE -lineinfo -Xcompiler=-g1,-O0)
  target_link_libraries(ptx-${name} PRIVATE upsweep::upsweep)
  add_dependencies(ptx-tests ptx-${name})
endfunction()

# These are optimized even where the rest is only compiled.
set(CMAKE_CUDA_FLAGS_RELEASE "")
foreach(name corpus faults features libraries)
  upsweep_add_ptx_program(${name} programs/${name}.cu)
endforeach()
foreach(name refusals streams)
  upsweep_add_ptx_program(${name} ../sim/programs/${name}.cu)
endforeach()
target_link_libraries(ptx-features PRIVATE CUDA::cublas)

add_custom_command(OUTPUT instruction_list.inc DEPENDS instruction_list.sh VERBATIM
                   COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/instruction_list.sh" instruction_list.inc)
upsweep_add_ptx_program(instructions instructions.cu "${CMAKE_CURRENT_BINARY_DIR}/instruction_list.inc")
target_include_directories(ptx-instructions PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# The GPU's suite, with the simulator's sizes.
set(part suite/flat_scan.cu suite/compaction.cu suite/sort.cu suite/top_k.cu)
if(DEFINED ENV{EVERYTHING})
  set(part ${everywhere} ${on_devices})
  list(REMOVE_ITEM part support/main.cu)
endif()
list(TRANSFORM part PREPEND ../)
upsweep_add_ptx_program(suite ../support/main.cu ../suite/thrust_iterators.cu ../suite/beside_cub.cu ${part})
target_compile_definitions(ptx-suite PRIVATE UPSWEEP_FOR_THE_CHECKER)
target_link_libraries(ptx-suite PRIVATE test_support)
foreach(shard 0 1)
  math(EXPR seed "${shard} + 1")
  add_test(NAME ptx.suite.${shard} COMMAND upsweep-check --schedules 1 --seed ${seed} -- $<TARGET_FILE:ptx-suite> --gtest_brief=1)
  set_tests_properties(ptx.suite.${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}" LABELS ptx
                                                     FAIL_REGULAR_EXPRESSION "there is no GPU" COST 100)
endforeach()

foreach(part command programs)
  add_executable(ptx-${part} ${part}_test.cpp)
  target_link_libraries(ptx-${part} PRIVATE checker_test_support)
endforeach()
add_executable(ptx-fuzz fuzz_test.cpp $<TARGET_OBJECTS:upsweep_sim_core>)
target_link_libraries(ptx-fuzz PRIVATE upsweep_sim_ptx checker_test_support)
foreach(part command programs fuzz)
  target_compile_definitions(ptx-${part} PRIVATE "UPSWEEP_PROGRAMS=\"$<TARGET_FILE_DIR:ptx-corpus>/ptx-\""
                                                 "UPSWEEP_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
  add_dependencies(ptx-tests ptx-${part} upsweep_cudart)
  add_test(NAME ptx.${part} COMMAND ptx-${part})
  set_tests_properties(ptx.${part} PROPERTIES LABELS ptx)
endforeach()
