#include "server/store/erased.hpp"

#include <algorithm>

namespace crowdcal {

ErasedSpans::ErasedSpans(Database& db, std::int64_t campaign_id) : erasures_(count_of_erasures(db, campaign_id)) {
  Query row =
      db.query("SELECT sensor, from_ms, to_ms FROM erased_span WHERE campaign_id = ? ORDER BY 1, 2", campaign_id);
  while (row.step()) {
    std::vector<TimeSpan>& spans = by_sensor_[row.text(0)];
    if (spans.empty() || spans.back().to_ms < row.integer(1)) spans.push_back({row.integer(1), row.integer(2)});
    spans.back().to_ms = std::max(spans.back().to_ms, row.integer(2));
  }
}

bool ErasedSpans::covers(std::string_view sensor, std::int64_t time_ms) const {
  return has(sensor, time_ms) || has("", time_ms);
}

bool ErasedSpans::covers_any(const Batch& batch) const {
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    if (covers(batch.sensor_names[batch.sensor[row]], batch.rows.time_ms[row])) return true;
  }
  return false;
}

bool ErasedSpans::has(std::string_view key, std::int64_t time_ms) const {
  const auto spans = by_sensor_.find(key);
  if (spans == by_sensor_.end()) return false;
  const auto span = std::ranges::upper_bound(spans->second, time_ms, {}, &TimeSpan::to_ms);
  return span != spans->second.end() && span->contains(time_ms);
}

std::int64_t count_of_erasures(Database& db, std::int64_t campaign_id) {
  return db.integer("SELECT erasures FROM campaign WHERE id = ?", campaign_id).value_or(0);
}

}  // namespace crowdcal
