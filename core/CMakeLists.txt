find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(crowdcal_core STATIC ${sources})
add_library(crowdcal::core ALIAS crowdcal_core)
target_compile_features(crowdcal_core PUBLIC cxx_std_23)
# A project that names no build type would otherwise get an unoptimised Eigen, which is some thirty times slower.
target_compile_options(crowdcal_core PRIVATE $<$<CONFIG:>:-O2>)
target_link_libraries(crowdcal_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt Threads::Threads)
set_target_properties(crowdcal_core PROPERTIES EXPORT_NAME core)

# Other projects see only the public headers, as <crowdcal/core/...>, whether they install this one or fetch it.
copy_public_headers(${PROJECT_BINARY_DIR}/include core/calibrate.hpp core/acoustic/locate.hpp)
target_include_directories(crowdcal_core PRIVATE ${PROJECT_SOURCE_DIR} INTERFACE
  $<BUILD_INTERFACE:$<IF:$<BOOL:${PROJECT_IS_TOP_LEVEL}>,${PROJECT_SOURCE_DIR},${PROJECT_BINARY_DIR}/include>>)
