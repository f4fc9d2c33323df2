#pragma once

#include <string_view>

#include "core/data/calibration.hpp"

namespace crowdcal {

std::string_view name_of(Status status);

}  // namespace crowdcal
