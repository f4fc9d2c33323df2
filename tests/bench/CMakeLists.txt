find_package(benchmark REQUIRED)
find_package(Ceres REQUIRED QUIET)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)

# One program for each folder.
function(bench_folder folder)
  sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  add_executable(bench_${folder} ${sources})
  set_target_properties(bench_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(bench_${folder} PRIVATE crowdcal::core fmt::fmt ${ARGN})
endfunction()

bench_folder(ceres Ceres::ceres)
bench_folder(library Eigen3::Eigen benchmark::benchmark_main)
if(CROWDCAL_SERVER)
  bench_folder(load)
  bench_folder(world crowdcal_proto)
endif()
