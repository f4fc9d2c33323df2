#pragma once

#include <string>
#include <string_view>

#include "core/data/settings.hpp"
#include "core/support/result.hpp"
#include "proto/json_fwd.hpp"

namespace crowdcal {

// Refuses an unknown key, a wrong type or a value out of range, by name.
Result<Settings> decode_settings(std::string_view text);

// With every default filled in. It decodes to the same settings, but for dictionaries, which are kept apart.
Json settings_json(const Settings& settings);
std::string encode_settings(const Settings& settings);

}  // namespace crowdcal
