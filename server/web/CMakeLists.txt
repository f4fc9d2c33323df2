# Bundles the pages with their libraries, and compiles the result into the program.
find_program(CROWDCAL_NPM npm REQUIRED)

set(packages ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
set(manifests package.json package-lock.json .npmrc)
list(TRANSFORM manifests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT ${packages}/.package-lock.json DEPENDS ${manifests}
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
  COMMAND ${CROWDCAL_NPM} ci --omit=dev --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error
  COMMENT "Installing the pages' packages" VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
file(GLOB entries CONFIGURE_DEPENDS src/*.ts src/*.html src/*.svg)
add_custom_command(OUTPUT assets.cpp DEPENDS ${sources} embed.cmake ${packages}/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E rm -rf bundle
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${packages}
          ${packages}/.bin/esbuild ${entries} --outdir=bundle --bundle --minify --target=es2020 --log-level=warning
          --loader:.html=copy --loader:.svg=copy --loader:.png=dataurl
  COMMAND ${CMAKE_COMMAND} -DFOLDER=bundle -DOUTPUT=assets.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  COMMENT "Bundling the pages" VERBATIM)

add_library(crowdcal_web STATIC assets.cpp)
target_include_directories(crowdcal_web PRIVATE ${PROJECT_SOURCE_DIR})
