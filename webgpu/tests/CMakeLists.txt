find_package(GTest REQUIRED)
find_package(CLI11 REQUIRED)

add_library(webgpu_rig STATIC rig.cpp)
target_link_libraries(webgpu_rig PUBLIC upsweep::webgpu upsweep_warnings)

add_executable(webgpu-suite main.cpp bad_input.cpp buffers.cpp late_errors.cpp lengths.cpp products.cpp
                            progress.cpp scan.cpp sort.cpp subgroups.cpp
                            "${PROJECT_SOURCE_DIR}/tests/support/compare.cpp")
target_link_libraries(webgpu-suite PRIVATE webgpu_rig GTest::gtest CLI11::CLI11)
target_compile_options(webgpu-suite PRIVATE -Og)
target_link_options(webgpu-suite PRIVATE LINKER:--wrap=wgpuDevicePopErrorScope)
target_precompile_headers(webgpu-suite PRIVATE suite.hpp)

find_file(UPSWEEP_LAVAPIPE "lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json" PATH_SUFFIXES share/vulkan/icd.d REQUIRED)
find_file(UPSWEEP_SWIFTSHADER vk_swiftshader_icd.json PATHS /usr/lib/chromium REQUIRED)
set(lavapipe "VK_ICD_FILENAMES=${UPSWEEP_LAVAPIPE}" "MESA_SHADER_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/mesa")
set(swiftshader "VK_ICD_FILENAMES=${UPSWEEP_SWIFTSHADER}")

# The costliest tests start first.
function(webgpu_test name cost environment)
  add_test(NAME webgpu.${name} COMMAND ${ARGN})
  set_tests_properties(webgpu.${name} PROPERTIES ENVIRONMENT "${environment}" COST ${cost} SKIP_RETURN_CODE 77)
endfunction()

# A software adapter spends its time compiling shaders, so most runs take one kernel for each verb, with and
# without the fallback. Other operators, key types and bad input run once.
set(each_verb "--gtest_filter=*.float_sums*:*many_tiles:select_flagged.*:sort.keeps*:progress.*:on_device.gives*:subgroup_layer.*")

foreach(size 4 8 16)
  math(EXPR bits "32 * ${size}")
  set(environment ${lavapipe} LP_NATIVE_VECTOR_WIDTH=${bits})
  set(suite webgpu-suite --subgroup-size ${size})
  if(size EQUAL 8)
    webgpu_test(lavapipe.8.native 70 "${environment}" ${suite} --lanes 8)
    webgpu_test(lavapipe.8.narrower_than_a_warp 10 "${environment}" ${suite} ${each_verb})
  else()
    webgpu_test(lavapipe.${size}.native 10 "${environment}" ${suite} --lanes ${size} ${each_verb})
  endif()
  webgpu_test(lavapipe.${size}.emulated 10 "${environment}" ${suite} --emulate ${each_verb})
endforeach()
webgpu_test(swiftshader.native 40 "${swiftshader}" webgpu-suite --subgroup-size 4 --lanes 4 ${each_verb})
webgpu_test(swiftshader.emulated 60 "${swiftshader}" webgpu-suite --subgroup-size 4 --emulate ${each_verb})
webgpu_test(gpu.native 0 "" webgpu-suite --gpu)
webgpu_test(gpu.emulated 0 "" webgpu-suite --gpu --emulate)

# The JavaScript package is tested as a user installs it, outside the checkout.
set(js_tests "${CMAKE_CURRENT_SOURCE_DIR}/../js/tests")
string(SHA1 build_id "${PROJECT_BINARY_DIR}")
set(js_project "/tmp/upsweep-js-${build_id}")
webgpu_test(js.install 99 "" "${js_tests}/install.sh" "${js_project}")
webgpu_test(js.remove 0 "" "${CMAKE_COMMAND}" -E rm -rf "${js_project}")
set_tests_properties(webgpu.js.install PROPERTIES FIXTURES_SETUP js_project)
set_tests_properties(webgpu.js.remove PROPERTIES FIXTURES_CLEANUP js_project)

function(browser_test name cost page verdict)
  webgpu_test(js.${name} ${cost} "" "${js_tests}/browser.sh" "${js_project}/${page}" "${verdict}")
  set_tests_properties(webgpu.js.${name} PROPERTIES FIXTURES_REQUIRED js_project)
endfunction()

browser_test(native 70 "js/tests/bundled.html" "all passed")
browser_test(emulated 50 "js/tests/bundled.html?emulated&only=^core" "all passed")
browser_test(script_tag 5 "js/tests/script-tag.html" "3,4,8,9,14")
browser_test(page 40 "page/index.html?items=5003&plain" "14 passed, 0 failed")
browser_test(page.bad_size 1 "page/index.html?items=-3" "Items is -3, but must be a whole number")

cmake_path(GET UPSWEEP_WGPU_INCLUDE_DIR PARENT_PATH wgpu_prefix)
webgpu_test(consumer 9 "${lavapipe}" "${CMAKE_CURRENT_SOURCE_DIR}/consumer.sh" "${PROJECT_BINARY_DIR}" "${wgpu_prefix}")
webgpu_test(benchmark 30 "${lavapipe};LP_NATIVE_VECTOR_WIDTH=256" upsweep-webgpu-bench --items 30011 --keys 9001 --lanes 8
            --scan-tiles 16 --sort-tiles 12)
