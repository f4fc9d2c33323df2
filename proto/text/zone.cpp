#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/data/basics.hpp"
#include "proto/text/text.hpp"
#include "proto/text/time.hpp"
#include "proto/text/time_scanner.hpp"

namespace crowdcal {
namespace {

// The library takes a name as a path, and "localtime" as the zone of this machine. It also remembers every name that
// it is asked for, found or not.
bool may_name_zone(std::string_view name) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  if (name.empty() || name.size() > 40 || name[0] < 'A' || name[0] > 'Z' || !std::ranges::all_of(name, is_allowed))
    return false;
  const char* folder = std::getenv("TZDIR");
  std::error_code absent;
  return std::filesystem::is_regular_file(std::filesystem::path(folder ? folder : "/usr/share/zoneinfo") / name,
                                          absent);
}

}  // namespace

struct Zone::Rules {
  cctz::time_zone zone;
};

Result<Zone> Zone::named(std::string_view name) {
  Zone result;
  TimeScanner scanner(name);
  if (const std::optional<std::int64_t> offset_ms = scanner.offset_ms(); offset_ms && scanner.at_end()) {
    result.offset_ms_ = *offset_ms;
    return result;
  }
  Rules rules;
  if (!may_name_zone(name) || !cctz::load_time_zone(std::string(name), &rules.zone)) {
    return std::unexpected(
        Failure{fmt::format("{} is not a time zone like UTC, -05:00 or Europe/Paris", in_quotes(name))});
  }
  result.rules_ = std::make_shared<const Rules>(rules);
  return result;
}

std::optional<std::int64_t> Zone::to_utc(std::int64_t local_ms) const {
  if (!rules_) return local_ms - offset_ms_;
  const std::int64_t seconds = floor_divide(local_ms, 1000);
  const cctz::time_zone::civil_lookup found = rules_->zone.lookup(cctz::civil_second(1970) + seconds);
  if (found.kind != cctz::time_zone::civil_lookup::UNIQUE) return std::nullopt;
  return local_ms + (found.pre.time_since_epoch().count() - seconds) * 1000;
}

}  // namespace crowdcal
