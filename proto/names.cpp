#include "proto/names.hpp"

#include <array>

namespace crowdcal {

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 6> kNames = {"reference", "absolute",     "inferred",
                                                      "relative",  "uncalibrated", "faulty"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace crowdcal
