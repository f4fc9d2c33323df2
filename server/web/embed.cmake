# Writes OUTPUT, a C++ source that holds every file in FOLDER. Run with cmake -P.
file(GLOB files ${FOLDER}/*)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(SHA1 ${file} hash)
  file(SIZE ${file} size)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND entries "      {\"${name}\", \"\\\"${hash}\\\"\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"server/web/assets.hpp\"

std::span<const crowdcal::Asset> crowdcal::assets() {
  static constexpr Asset kAssets[] = {
${entries}  };
  return kAssets;
}
")
