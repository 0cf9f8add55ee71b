# The CPU simulator (upsweep::sim), the compiler launcher that builds for it, and the upsweep-check command.
include(GNUInstallDirs)
# Global, so that a project which fetches Upsweep can link the simulator from its own folders.
find_package(Threads REQUIRED GLOBAL)
find_package(Boost CONFIG REQUIRED COMPONENTS context GLOBAL)
find_package(fmt REQUIRED GLOBAL)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED GLOBAL)
find_library(UPSWEEP_LIBDW dw REQUIRED)
find_library(UPSWEEP_LIBLZ4 lz4 REQUIRED)
find_package(CUDAToolkit 12 QUIET)

# A slow simulator helps nobody, so it is optimized in every configuration. It has no debugging lines, which
# keeps its own frames out of findings.
add_library(upsweep_sim_options INTERFACE)
target_compile_options(upsweep_sim_options INTERFACE -O2 -g0 -mpopcnt -Wall -Wextra)
target_compile_features(upsweep_sim_options INTERFACE cxx_std_17)
target_include_directories(upsweep_sim_options INTERFACE . include
  "$<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>")
set(core_libraries fmt::fmt Threads::Threads "${UPSWEEP_LIBDW}" "${UPSWEEP_LIBLZ4}")

# What both routes share.
file(GLOB core_sources CONFIGURE_DEPENDS check/*.cpp host/*.cpp runtime/*.cpp)
add_library(upsweep_sim_core OBJECT ${core_sources})
set_target_properties(upsweep_sim_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(upsweep_sim_core PRIVATE -fno-semantic-interposition -ftls-model=initial-exec)
target_link_libraries(upsweep_sim_core PRIVATE upsweep_sim_options fmt::fmt)

file(GLOB route_sources CONFIGURE_DEPENDS source/*.cpp)
add_library(upsweep_sim STATIC ${route_sources} $<TARGET_OBJECTS:upsweep_sim_core>)
add_library(upsweep::sim ALIAS upsweep_sim)
set_target_properties(upsweep_sim PROPERTIES EXPORT_NAME sim)
target_compile_features(upsweep_sim PUBLIC cxx_std_17)
target_compile_definitions(upsweep_sim PUBLIC UPSWEEP_SIMULATOR)
target_compile_options(upsweep_sim PRIVATE -mfsgsbase)
target_include_directories(upsweep_sim PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                                              "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/upsweep-sim>")
target_link_libraries(upsweep_sim PUBLIC upsweep PRIVATE $<BUILD_INTERFACE:upsweep_sim_options> Boost::context ${core_libraries})

# The PTX route, which upsweep-check loads into a program in place of CUDA's runtime.
set(toolkit_major 0)
if(CUDAToolkit_FOUND)
  set(toolkit_major ${CUDAToolkit_VERSION_MAJOR})
  find_library(UPSWEEP_LIBZSTD zstd REQUIRED)
  file(GLOB ptx_sources CONFIGURE_DEPENDS ptx/*.cpp cudart/*.cpp)
  add_library(upsweep_sim_ptx OBJECT ${ptx_sources})
  set_target_properties(upsweep_sim_ptx PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_compile_features(upsweep_sim_ptx PUBLIC cxx_std_20)
  # Its loops over lanes must become vector instructions, and round just where PTX does.
  target_compile_options(upsweep_sim_ptx PUBLIC -march=x86-64-v3 -Wno-missing-field-initializers
    PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing
            "$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic;-fpeel-loops;-funswitch-loops>")
  target_compile_definitions(upsweep_sim_ptx PRIVATE UPSWEEP_TOOLKIT_MAJOR=${CUDAToolkit_VERSION_MAJOR}
                                                     UPSWEEP_TOOLKIT_MINOR=${CUDAToolkit_VERSION_MINOR})
  target_include_directories(upsweep_sim_ptx SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(upsweep_sim_ptx PUBLIC upsweep_sim_options ${core_libraries} "${UPSWEEP_LIBZSTD}")
  add_library(upsweep_cudart MODULE $<TARGET_OBJECTS:upsweep_sim_core>)
  target_link_libraries(upsweep_cudart PRIVATE upsweep_sim_ptx)
  target_link_options(upsweep_cudart PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cudart/exports.map")
  install(TARGETS upsweep_cudart DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

add_library(upsweep_sim_build STATIC tool/assembly.cpp tool/build.cpp tool/process.cpp tool/rewrite.cpp tool/tokens.cpp)
target_compile_features(upsweep_sim_build PUBLIC cxx_std_17)
target_compile_options(upsweep_sim_build PRIVATE -O2 PUBLIC -Wall -Wextra)
target_include_directories(upsweep_sim_build PUBLIC .)
target_link_libraries(upsweep_sim_build PUBLIC Threads::Threads)

add_executable(upsweep-sim-compile tool/compile.cpp)
add_executable(upsweep::sim-compile ALIAS upsweep-sim-compile)
set_target_properties(upsweep-sim-compile PROPERTIES EXPORT_NAME sim-compile)
target_link_libraries(upsweep-sim-compile PRIVATE upsweep_sim_build)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(gcc "${CMAKE_CXX_COMPILER}")
else()
  set(gcc g++)
endif()
set(system_libraries "")
foreach(library "$<TARGET_LINKER_FILE:Boost::context>" "$<TARGET_LINKER_FILE:fmt::fmt>" "${UPSWEEP_LIBDW}"
                "${UPSWEEP_LIBLZ4}")
  string(APPEND system_libraries "R\"path(${library})path\", ")
endforeach()
cmake_path(SET library_headers NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../include")
file(RELATIVE_PATH bin_to_include "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
configure_file(tool/layout.hpp.in layout.hpp.in @ONLY)
file(GENERATE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>/layout.hpp" INPUT "${CMAKE_CURRENT_BINARY_DIR}/layout.hpp.in")

add_executable(upsweep-check tool/check.cpp tool/nvcc_build.cpp tool/options.cpp tool/sarif.cpp tool/source_route.cpp
                             tool/stand_ins.cpp tool/verdict.cpp runtime/patterns.cpp)
# It only starts other programs, and builds in half the time like this.
target_compile_options(upsweep-check PRIVATE -O0)
target_include_directories(upsweep-check PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>")
target_link_libraries(upsweep-check PRIVATE upsweep_sim_build CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(upsweep-check upsweep_sim)

include(cmake/upsweep-sim-executable.cmake)

install(TARGETS upsweep_sim upsweep-sim-compile upsweep-check EXPORT upsweep-targets)
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/upsweep-sim")
install(FILES cmake/upsweep-sim.cmake cmake/upsweep-sim-executable.cmake DESTINATION lib/cmake/upsweep)
