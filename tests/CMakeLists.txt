find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
include(GoogleTest)

# Leaves in the list only the files that speak of threads.
function(keep_concurrent list_name)
  foreach(source IN LISTS ${list_name})
    file(STRINGS ${source} mention REGEX "[Tt]hread|parallel" LIMIT_COUNT 1)
    if(NOT mention)
      list(REMOVE_ITEM ${list_name} ${source})
    endif()
  endforeach()
  return(PROPAGATE ${list_name})
endfunction()

# One test program for each folder. The code under test is optimised; the tests' own code need not be.
function(test_folder folder)
  sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  if(CROWDCAL_SANITIZER STREQUAL "thread" AND NOT folder STREQUAL "server")
    keep_concurrent(sources)
  endif()
  add_executable(${folder}_tests ${sources})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} fmt::fmt GTest::gmock_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

test_folder(core crowdcal::core Eigen3::Eigen)
# The linker keeps one copy of each Eigen function. An unoptimised one would slow the code under test thirtyfold.
set_source_files_properties(core/acoustic/model_test.cpp core/calibration/engine/engine_test.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
test_folder(proto crowdcal_proto z)
target_compile_definitions(proto_tests PRIVATE CROWDCAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
find_package(SQLite3 REQUIRED)
test_folder(server crowdcal_server SQLite3::SQLite3 zstd)
set_source_files_properties(server/store/formats_test.cpp
  PROPERTIES COMPILE_DEFINITIONS CROWDCAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(CROWDCAL_SANITIZER STREQUAL "thread")
  set_target_properties(crowdcal PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

add_executable(list_routes tools/list_routes.cpp)
target_link_libraries(list_routes PRIVATE crowdcal_server)
add_subdirectory(end_to_end)

# The tests build it as an outside project. This target only tells the linter its flags.
add_executable(example EXCLUDE_FROM_ALL ../examples/calibrate/main.cpp)
target_include_directories(example PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(example PRIVATE crowdcal::core)
