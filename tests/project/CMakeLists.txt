# Upsweep as a user meets it: through compilers, build systems, the examples and the docs.
if(CMAKE_CUDA_COMPILER)
  set(nvcc "${CMAKE_CUDA_COMPILER}")
endif()

# The test project.NAME runs SCRIPT with the remaining arguments. common.sh explains its environment.
function(project_test name script)
  add_test(NAME project.${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set(environment "ROOT=${PROJECT_SOURCE_DIR}" "UPSWEEP_BUILD=${PROJECT_BINARY_DIR}" "CXX=${CMAKE_CXX_COMPILER}"
                  "NVCC=${nvcc}" "CHECK=$<TARGET_FILE:upsweep-check>")
  set_tests_properties(project.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endfunction()

if(NOT gpu_backend)
  set(gpu_backend cuda)  # so that these are reported as skipped
endif()
foreach(backend sim ${gpu_backend})
  project_test(line_index.${backend} line_index.sh ${backend})
  project_test(labs.${backend} labs.sh ${backend})
  foreach(example same_bits state_space transmittance recurrence expert_routing filter_strings top_p depth_sort
                  embedding_gradient)
    project_test(${example}.${backend} example.sh ${example} ${backend})
  endforeach()
endforeach()
project_test(demo demo.sh)

project_test(headers headers.sh)
project_test(cpp_and_cu_link link.sh)
project_test(no_exceptions no_exceptions.sh)
project_test(threads_end_with_their_library unload.sh)
project_test(compiles_from_sm_75_to_sm_120 chips.sh 75 120)

project_test(install_and_find_package install.sh)
project_test(fetch_content fetch_content.sh)
project_test(shared_libraries shared_libraries.sh)
# Each builds the simulator or every verb again, so they have a make target of their own.
set_tests_properties(project.install_and_find_package project.fetch_content project.shared_libraries
                     PROPERTIES LABELS packaging)
set_tests_properties(project.labs.sim PROPERTIES COST 50)

include(misuse.cmake)

# The simulator's own tests cover its pages, whose programs are wrong on purpose.
file(GLOB pages "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
list(FILTER pages EXCLUDE REGEX "/(checker|simulator)\\.md$")
foreach(page IN LISTS pages)
  file(STRINGS "${page}" blocks REGEX "^ *```cpp")
  list(FILTER blocks EXCLUDE REGEX "cpp skip")
  if(blocks)
    cmake_path(GET page STEM name)
    project_test(docs.${name}.sim docs.sh "${page}" sim)
    project_test(docs.${name}.cuda docs.sh "${page}" cuda)
  endif()
endforeach()
project_test(docs.a_stale_block_fails stale_docs.sh)
