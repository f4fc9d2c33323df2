find_package(benchmark REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(crowdcal_bench ${sources})
set_target_properties(crowdcal_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(crowdcal_bench PRIVATE
  crowdcal::core $<TARGET_NAME_IF_EXISTS:crowdcal_server> Eigen3::Eigen benchmark::benchmark_main)
