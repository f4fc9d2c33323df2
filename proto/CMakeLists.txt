find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)

sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(crowdcal_proto STATIC ${sources})
target_link_libraries(crowdcal_proto
  PUBLIC crowdcal::core fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ${CCTZ_LIBRARY} FastFloat::fast_float simdjson::simdjson ZLIB::ZLIB)
