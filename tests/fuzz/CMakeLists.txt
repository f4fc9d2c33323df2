# The parsers are instrumented. What the targets only link to is left as quick to compile as can be.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(instrumented -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=fuzzer-no-link ${sanitizers})
target_compile_options(crowdcal_proto PRIVATE ${instrumented})
target_compile_options(crowdcal_server PRIVATE ${instrumented})
set_target_properties(crowdcal PROPERTIES EXCLUDE_FROM_ALL ON)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# The checks themselves give the fuzzer no coverage to chase.
add_library(fuzz_support OBJECT harness.cpp readings.cpp)
target_compile_options(fuzz_support PUBLIC -O1 -gline-tables-only ${sanitizers})
target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer ${sanitizers})
target_link_libraries(fuzz_support PUBLIC crowdcal_proto)

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE fuzz_support)
endforeach()
target_link_libraries(requests_fuzz PRIVATE crowdcal_server z)
target_link_libraries(stored_fuzz PRIVATE crowdcal_server PkgConfig::zstd)
