find_package(CLI11 REQUIRED)

sources_under(cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/cli)
add_executable(crowdcal ${cli_sources})
set_target_properties(crowdcal PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(crowdcal PRIVATE CROWDCAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(crowdcal PRIVATE crowdcal_proto CLI11::CLI11)
