#pragma once

#include <string>
#include <string_view>

#include "core/data/calibration.hpp"

namespace crowdcal {

// With a checksum, since a gain with one wrong bit is still a number.
std::string encode_calibration(const Calibration& calibration);
// Throws DamagedData.
Calibration decode_calibration(std::string_view bytes);

}  // namespace crowdcal
