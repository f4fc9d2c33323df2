#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace crowdcal {

struct LogField {
  std::string_view name;
  std::variant<std::string_view, std::int64_t> value;
};

using LogFields = std::initializer_list<LogField>;

// Lines go to standard error. Nothing logged may hold a token, a position or a request's URL.
void log_info(std::string_view message, LogFields fields = {});
void log_warning(std::string_view message, LogFields fields = {});
void log_error(std::string_view message, LogFields fields = {});

// Requests are logged at the level "debug".
bool logs_requests();
void log_request(LogFields fields);

// "debug", "info", "warning", "error" or "off".
void set_log_level(std::string_view level);
// "text" or "json". Call it before any thread starts.
void set_log_format(std::string_view format);

}  // namespace crowdcal
