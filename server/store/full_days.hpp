#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "server/store/sqlite.hpp"

namespace crowdcal {

// The days on which a sensor has as many merged readings as it may. Merges, runs and exports each hold a sensor's whole
// day in memory, so such a day takes no more.
class FullDays {
 public:
  FullDays() = default;
  FullDays(Database& db, std::int64_t campaign_id, std::size_t most_rows);

  bool is_empty() const { return by_sensor_.empty(); }
  bool covers(std::string_view sensor, std::int64_t time_ms) const;

 private:
  std::map<std::string, std::set<std::int64_t>, std::less<>> by_sensor_;
};

}  // namespace crowdcal
