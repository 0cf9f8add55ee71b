find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Optimized even where the other programs are not, since it may be carried to a GPU.
set(CMAKE_CUDA_FLAGS_RELEASE "$CACHE{CMAKE_CUDA_FLAGS_RELEASE}")

set(cases scan.cu collectives.cu shapes.cu segments.cu ids.cu compaction.cu sort.cu top_k.cu)
set(families sweep/scan.cu sweep/select.cu sweep/sort.cu sweep/pair_sort.cu)
string(TOUPPER ${gpu_backend} language)
set_source_files_properties(timing.cu ${cases} ${families} PROPERTIES LANGUAGE ${language})

add_library(bench_timing OBJECT timing.cu)
target_link_libraries(bench_timing PUBLIC upsweep::upsweep upsweep_warnings CLI11::CLI11 fmt::fmt-header-only
                                          nlohmann_json::nlohmann_json)

add_executable(upsweep-bench main.cpp plot.cpp ${cases})
target_link_libraries(upsweep-bench PRIVATE bench_timing)
# scripts/install-cub.sh puts the peer there.
target_compile_options(upsweep-bench PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-I${PROJECT_SOURCE_DIR}/build/cub/headers>")

add_executable(upsweep-sweep sweep/main.cpp ${families})
target_link_libraries(upsweep-sweep PRIVATE bench_timing)

# Only the options and the output are here, and their libraries are slow to optimize.
set_source_files_properties(main.cpp plot.cpp sweep/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
