upsweep_add_sim_executable(checker-corpus SOURCES corpus_test.cpp corpus/blocks.cu corpus/grids.cu corpus/legal_grids.cu
                           corpus/legal_warps.cu corpus/masks.cu corpus/memory.cu)

set(library "${PROJECT_SOURCE_DIR}/include")
set(marked "${CMAKE_CURRENT_BINARY_DIR}/marked/include")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${library}/*.hpp")
add_custom_command(OUTPUT "${marked}/upsweep/scan.hpp" DEPENDS mark_barriers.cmake ${headers} VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DFROM=${library}" "-DTO=${marked}" -P "${CMAKE_CURRENT_SOURCE_DIR}/mark_barriers.cmake")
upsweep_add_sim_executable(checker-barrier-removal SOURCES barrier_removal_test.cpp barrier_removal_calls.cu
                           "${marked}/upsweep/scan.hpp")
target_include_directories(checker-barrier-removal BEFORE PRIVATE "${marked}")
target_compile_definitions(checker-barrier-removal PRIVATE "UPSWEEP_MARKED=\"${marked}\"")

add_library(checker_test_support INTERFACE)
target_compile_definitions(checker_test_support INTERFACE "UPSWEEP_CHECK=\"$<TARGET_FILE:upsweep-check>\""
                                                          "UPSWEEP_ROOT=\"${PROJECT_SOURCE_DIR}\"")
target_compile_options(checker_test_support INTERFACE -O0)
target_link_libraries(checker_test_support INTERFACE upsweep_sim_build GTest::gtest_main upsweep_warnings)
add_dependencies(checker_test_support upsweep-check)

add_executable(checker-command command_test.cpp long_runs_test.cpp manual_test.cpp)
target_link_libraries(checker-command PRIVATE checker_test_support)
upsweep_add_sim_executable(checker-streams SOURCES programs/streams.cu)
target_compile_definitions(checker-command PRIVATE "UPSWEEP_STREAMS=\"$<TARGET_FILE:checker-streams>\"")
add_dependencies(checker-command checker-streams)

foreach(part corpus barrier-removal command)
  target_link_libraries(checker-${part} PRIVATE GTest::gtest_main upsweep_warnings)
  # The tests' own code does little work, and builds faster like this.
  target_compile_options(checker-${part} PRIVATE -O0)
  add_test(NAME checker.${part} COMMAND checker-${part})
endforeach()
set_tests_properties(checker.command PROPERTIES COST 50)
