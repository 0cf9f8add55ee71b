cmake_minimum_required(VERSION 3.25)
project(upsweep VERSION 0.1.0 DESCRIPTION "GPU scans with the same bits everywhere" LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A project that only wants the headers need not have what the simulator is built on.
if(PROJECT_IS_TOP_LEVEL)
  set(simulator_by_default ON)
else()
  find_package(Boost CONFIG QUIET COMPONENTS context)
  find_package(fmt QUIET)
  find_package(CLI11 QUIET)
  find_package(nlohmann_json QUIET)
  find_library(UPSWEEP_LIBDW dw)
  find_library(UPSWEEP_LIBLZ4 lz4)
  find_library(UPSWEEP_LIBZSTD zstd)
  if(Boost_FOUND AND fmt_FOUND AND CLI11_FOUND AND nlohmann_json_FOUND AND UPSWEEP_LIBDW AND UPSWEEP_LIBLZ4
     AND UPSWEEP_LIBZSTD)
    set(simulator_by_default ON)
  endif()
endif()

option(UPSWEEP_BUILD_SIMULATOR "Build upsweep::sim and upsweep-check" ${simulator_by_default})
option(UPSWEEP_BUILD_WEBGPU "Build upsweep::webgpu, which needs wgpu-native" OFF)
option(UPSWEEP_BUILD_DEVELOPMENT "Build the tests, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})

add_library(upsweep INTERFACE)
add_library(upsweep::upsweep ALIAS upsweep)
target_include_directories(upsweep INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(upsweep INTERFACE cxx_std_17)
include(cmake/upsweep-usage.cmake)
upsweep_adapt_to_build(upsweep)

if(UPSWEEP_BUILD_SIMULATOR AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(sim)
elseif(UPSWEEP_BUILD_SIMULATOR)
  add_subdirectory(sim EXCLUDE_FROM_ALL)
endif()

if(UPSWEEP_BUILD_WEBGPU)
  add_subdirectory(webgpu)
endif()

if(UPSWEEP_BUILD_DEVELOPMENT)
  include(cmake/development.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  if(gpu_backend)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(DIRECTORY include/upsweep TYPE INCLUDE)
  install(TARGETS upsweep EXPORT upsweep-targets)
  install(EXPORT upsweep-targets NAMESPACE upsweep:: DESTINATION lib/cmake/upsweep)
  write_basic_package_version_file(upsweep-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES cmake/upsweep-config.cmake cmake/upsweep-usage.cmake "${PROJECT_BINARY_DIR}/upsweep-config-version.cmake"
          DESTINATION lib/cmake/upsweep)
endif()
