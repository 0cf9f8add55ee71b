# upsweep::webgpu, with its shaders embedded.
include(cmake/upsweep-wgpu.cmake)

file(GLOB_RECURSE shaders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/shaders" shaders/*.wgsl)
set(embedded "")
foreach(shader IN LISTS shaders)
  file(READ "shaders/${shader}" text)
  string(APPEND embedded "{\"${shader}\", R\"wgsl(${text})wgsl\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "shaders/${shader}")
endforeach()
configure_file(src/shader_files.cpp.in shader_files.cpp @ONLY)

add_library(upsweep_webgpu STATIC src/context.cpp src/device.cpp src/errors.cpp src/plan.cpp src/scan.cpp
                                  src/shader.cpp src/sort.cpp src/users_names.cpp
                                  "${CMAKE_CURRENT_BINARY_DIR}/shader_files.cpp")
add_library(upsweep::webgpu ALIAS upsweep_webgpu)
set_target_properties(upsweep_webgpu PROPERTIES EXPORT_NAME webgpu POSITION_INDEPENDENT_CODE ON)
target_include_directories(upsweep_webgpu
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  PRIVATE src)
target_link_libraries(upsweep_webgpu PUBLIC upsweep upsweep::wgpu)

if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS upsweep_webgpu EXPORT upsweep-webgpu-targets)
  install(EXPORT upsweep-webgpu-targets NAMESPACE upsweep:: DESTINATION lib/cmake/upsweep)
  install(FILES cmake/upsweep-wgpu.cmake DESTINATION lib/cmake/upsweep)
  install(DIRECTORY include/upsweep TYPE INCLUDE)
  install(DIRECTORY shaders DESTINATION "${CMAKE_INSTALL_DATADIR}/upsweep")
endif()

option(UPSWEEP_WEBGPU_DEVELOPMENT "Build the tests and the benchmark of upsweep::webgpu" OFF)
if(UPSWEEP_WEBGPU_DEVELOPMENT)
  include("${PROJECT_SOURCE_DIR}/cmake/development.cmake")
  target_link_libraries(upsweep_webgpu PRIVATE "$<BUILD_INTERFACE:upsweep_warnings>")
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
