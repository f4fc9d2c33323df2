#include "server/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "proto/json.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

bool is_json = false;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("crowdcal", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%T.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

std::string spelled(std::int64_t number) { return std::to_string(number); }

std::string spelled(std::string_view text) {
  const bool is_word = !text.empty() && text.find_first_of(" \"=") == std::string_view::npos;
  return is_word && !is_json ? printable(text) : dump(Json(printable(text)));
}

void write(spdlog::level::level_enum level, std::string_view message, LogFields fields) {
  if (!logger().should_log(level)) return;
  std::string line = is_json ? spelled(message) : printable(message);
  for (const auto& [name, value] : fields) {
    line.append(is_json ? ",\"" : " ").append(name).append(is_json ? "\":" : "=");
    line += std::visit([](auto held) { return spelled(held); }, value);
  }
  logger().log(level, spdlog::string_view_t(line));
}

}  // namespace

void log_info(std::string_view message, LogFields fields) { write(spdlog::level::info, message, fields); }
void log_warning(std::string_view message, LogFields fields) { write(spdlog::level::warn, message, fields); }
void log_error(std::string_view message, LogFields fields) { write(spdlog::level::err, message, fields); }

bool logs_requests() { return logger().should_log(spdlog::level::debug); }
void log_request(LogFields fields) { write(spdlog::level::debug, "request", fields); }

void set_log_level(std::string_view level) { logger().set_level(spdlog::level::from_str(std::string(level))); }

void set_log_format(std::string_view format) {
  is_json = format == "json";
  if (is_json)
    logger().set_pattern(R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%v})", spdlog::pattern_time_type::utc);
}

}  // namespace crowdcal
