#pragma once

#include <string>
#include <string_view>

#include "core/data/calibration.hpp"
#include "core/support/result.hpp"

namespace crowdcal {

// A calibration as bytes (CBOR, with a version) that give back every field exactly.
std::string pack_calibration(const Calibration& calibration);
Result<Calibration> unpack_calibration(std::string_view bytes);

}  // namespace crowdcal
