set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(CURL 7.84 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

add_subdirectory(web)

# All but the command line, so that tests can run a server in their own process.
sources_under(sources ${CMAKE_CURRENT_SOURCE_DIR})
sources_under(cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/cli)
list(REMOVE_ITEM sources ${cli_sources})
add_library(crowdcal_server STATIC ${sources})
target_link_libraries(crowdcal_server
  PUBLIC crowdcal_proto Threads::Threads
  PRIVATE crowdcal_web Boost::url PkgConfig::sodium PkgConfig::zstd spdlog::spdlog SQLite3::SQLite3 ZLIB::ZLIB)

add_executable(crowdcal ${cli_sources})
set_target_properties(crowdcal PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(crowdcal PRIVATE CROWDCAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(crowdcal PRIVATE crowdcal_server CLI11::CLI11 CURL::libcurl)
