# The system's Python comes first, since it is the one that sees the packages that scripts/test installs.
find_program(CROWDCAL_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  add_test(NAME end_to_end.${name} COMMAND ${CROWDCAL_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(end_to_end.${name} PROPERTIES TIMEOUT 300 ENVIRONMENT CROWDCAL=$<TARGET_FILE:crowdcal>)
endforeach()

add_test(NAME end_to_end.npm_packages COMMAND npm ci --prefer-offline --ignore-scripts --no-audit --no-fund
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(end_to_end.npm_packages PROPERTIES FIXTURES_SETUP npm_packages)
set_tests_properties(end_to_end.test_influx end_to_end.test_proxy PROPERTIES FIXTURES_REQUIRED npm_packages)
# Without ccache the first compiles the core library again, and the second is slow under sanitizers.
set_tests_properties(end_to_end.test_install end_to_end.test_limits PROPERTIES TIMEOUT 1800)
if(CROWDCAL_SANITIZER)
  # An outside project cannot link an instrumented library.
  set_tests_properties(end_to_end.test_install PROPERTIES DISABLED ON)
endif()

add_test(NAME end_to_end.browser COMMAND node browser/walk.mjs WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(end_to_end.browser PROPERTIES
  TIMEOUT 600 ENVIRONMENT CROWDCAL=$<TARGET_FILE:crowdcal> FIXTURES_REQUIRED npm_packages)
