find_package(benchmark CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kernels EXCLUDE_FROM_ALL ${sources})
target_link_libraries(kernels PRIVATE tenon_planner tenon_datasets benchmark::benchmark)
