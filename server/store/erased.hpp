#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/readings.hpp"
#include "server/store/sqlite.hpp"

namespace crowdcal {

// The times in which a campaign's readings have been erased, and are refused if they come again.
class ErasedSpans {
 public:
  ErasedSpans() = default;
  ErasedSpans(Database& db, std::int64_t campaign_id);

  bool covers(std::string_view sensor, std::int64_t time_ms) const;
  bool covers_any(const Batch& batch) const;
  // The campaign's count of erasures when these were loaded.
  std::int64_t erasures() const { return erasures_; }

 private:
  bool has(std::string_view key, std::int64_t time_ms) const;

  // In order, and none overlapping. Those under the empty name hold for every sensor.
  std::map<std::string, std::vector<TimeSpan>, std::less<>> by_sensor_;
  std::int64_t erasures_ = 0;
};

// Work that began at another count may hold erased readings, and must not be committed as it is.
std::int64_t count_of_erasures(Database& db, std::int64_t campaign_id);

}  // namespace crowdcal
