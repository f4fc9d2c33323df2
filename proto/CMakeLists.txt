find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(crowdcal_proto STATIC ${sources})
target_link_libraries(crowdcal_proto PUBLIC crowdcal::core fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
