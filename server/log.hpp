#pragma once

#include <string_view>

namespace crowdcal {

// Lines go to standard error. Nothing logged may hold a token, a position or a request's URL.
void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

// "info", "warning", "error" or "off".
void set_log_level(std::string_view level);

}  // namespace crowdcal
