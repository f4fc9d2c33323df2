#pragma once

#include <optional>

#include "server/api/call.hpp"

namespace crowdcal {

std::optional<ApiError> refuse_unless_array(const Call& call);

}  // namespace crowdcal
