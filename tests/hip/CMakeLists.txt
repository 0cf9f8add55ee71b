# What can be known of the HIP back end with no card.

# One binary holds the code for every chip. Its host side runs on a runtime that only records the launches.
upsweep_wrap_sources(every_verb hip hip ../support/every_verb.cu)
add_executable(every-verb ${every_verb} recording_runtime.cpp)
target_link_libraries(every-verb PRIVATE upsweep::upsweep upsweep_warnings)
set_source_files_properties(recording_runtime.cpp PROPERTIES COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)

add_executable(instructions instructions.hip)
target_link_libraries(instructions PRIVATE upsweep::upsweep upsweep_warnings)

foreach(chip IN LISTS CMAKE_HIP_ARCHITECTURES)
  add_test(NAME hip.resources.${chip}
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/resources.sh" $<TARGET_FILE:every-verb> ${chip})
  add_test(NAME hip.instructions.${chip}
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/instructions.sh" $<TARGET_FILE:instructions> ${chip})
endforeach()

# The suite as an AMD chip would run it, in two halves. SUITE may name some of its files.
set(sources ${everywhere} ${on_devices})
if(NOT "$ENV{SUITE}" STREQUAL "")
  set(sources $ENV{SUITE})
  list(TRANSFORM sources REPLACE ".+" "../suite/\\0.cu")
  list(APPEND sources ../support/main.cu)
endif()
upsweep_add_sim_executable(suite-like-amd SOURCES ${sources})
target_link_libraries(suite-like-amd PRIVATE upsweep_warnings test_support)
target_compile_definitions(suite-like-amd PRIVATE UPSWEEP_SIMULATE_AMD)
target_compile_options(suite-like-amd PRIVATE -O1)
foreach(half 0 1)
  add_test(NAME hip.simulated_suite.${half} COMMAND suite-like-amd)
  set(environment UPSWEEP_SIM_LANES=64 UPSWEEP_SIM_OUT_OF_ORDER=1 UPSWEEP_SIM_SHARED_KB=64 GTEST_TOTAL_SHARDS=2
                  GTEST_SHARD_INDEX=${half})
  set_tests_properties(hip.simulated_suite.${half} PROPERTIES ENVIRONMENT "${environment}" COST 100)
endforeach()

add_custom_target(hip-tests DEPENDS every-verb instructions suite-like-amd labs-hip)
