#pragma once

#include <span>
#include <string_view>

namespace crowdcal {

// A file of the pages, as the build left it.
struct Asset {
  std::string_view name;
  std::string_view etag;
  std::string_view bytes;
};

// embed.cmake writes the definition.
std::span<const Asset> assets();

}  // namespace crowdcal
