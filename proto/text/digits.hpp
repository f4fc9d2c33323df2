#pragma once

#include <string>
#include <string_view>

namespace crowdcal {

// A number as parse_number() sees it: with ASCII digits and signs, and a space for each kind of gap between digits.
std::string in_ascii(std::string_view text);

}  // namespace crowdcal
