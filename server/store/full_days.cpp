#include "server/store/full_days.hpp"

#include "core/data/basics.hpp"

namespace crowdcal {

// Half of a day's rows are in its largest block, so the small index of large blocks leads to every day that is full.
FullDays::FullDays(Database& db, std::int64_t campaign_id, std::size_t most_rows) {
  Query row = db.query(R"sql(
      SELECT name, day FROM block AS large INDEXED BY large_block JOIN sensor ON sensor.id = sensor_id
      WHERE large.campaign_id = ?1 AND readings >= 1000 AND readings >= ?2 / 4
        AND ?2 <= (SELECT sum(readings) FROM block WHERE sensor_id = large.sensor_id AND day = large.day))sql",
                       campaign_id, most_rows);
  while (row.step()) by_sensor_[row.text(0)].insert(row.integer(1));
}

bool FullDays::covers(std::string_view sensor, std::int64_t time_ms) const {
  const auto days = by_sensor_.find(sensor);
  return days != by_sensor_.end() && days->second.contains(day_of(time_ms));
}

}  // namespace crowdcal
