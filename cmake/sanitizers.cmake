# Instruments all that is built, for `scripts/test address` and `scripts/test thread`.
# Instrumented code draws false warnings from GCC, and the plain build gives the true ones.
add_compile_options(-O1 -g1 -fno-omit-frame-pointer -w)

if(CROWDCAL_SANITIZER STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  # Checks that keep each of Eigen's and GoogleTest's temporaries in memory, which triples the time to build and to run.
  # Overflows, use after free or return, and undefined arithmetic are still caught there, and a null pointer crashes.
  add_compile_options("$<$<IN_LIST:$<TARGET_PROPERTY:NAME>,crowdcal_core;core_tests;proto_tests;server_tests>:\
-fno-sanitize-address-use-after-scope;-fno-sanitize=null,alignment,pointer-overflow,object-size>")
  # As a shared library beside AddressSanitizer, GCC's UndefinedBehaviorSanitizer ignores log_path.
  add_link_options(-fsanitize=address,undefined "$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
elseif(CROWDCAL_SANITIZER STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
else()
  message(FATAL_ERROR "CROWDCAL_SANITIZER is address or thread, not ${CROWDCAL_SANITIZER}")
endif()

# Parsing headers is most of the time to compile, so each folder's files are compiled as one.
function(compile_each_folder_as_one)
  foreach(target IN LISTS ARGN)
    if(NOT TARGET ${target})
      continue()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
endfunction()
cmake_language(DEFER CALL compile_each_folder_as_one
  crowdcal crowdcal_core crowdcal_proto crowdcal_server core_tests proto_tests server_tests)
