cmake_minimum_required(VERSION 4.4)
project(example LANGUAGES CXX)

set(CROWDCAL_GIT "" CACHE STRING "A git URL to fetch crowdcal from; empty to use an installed one")
if(CROWDCAL_GIT)
  include(FetchContent)
  FetchContent_Declare(crowdcal GIT_REPOSITORY ${CROWDCAL_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(crowdcal)
else()
  find_package(crowdcal 0.1 REQUIRED)
endif()

add_executable(example main.cpp)
target_link_libraries(example PRIVATE crowdcal::core)
