#pragma once

#include <string>

#include "core/support/result.hpp"

namespace crowdcal {

// Why nothing at all was taken from an input.
struct DecodeFailure {
  std::string message;     // Names the place of the fault.
  bool too_large = false;  // Past a limit, so that smaller parts may pass. Otherwise it is malformed.
};

}  // namespace crowdcal
