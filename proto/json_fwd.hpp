#pragma once

#include <nlohmann/json_fwd.hpp>

namespace crowdcal {

using Json = nlohmann::ordered_json;

}  // namespace crowdcal
