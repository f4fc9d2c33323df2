#include "server/store/stored_readings.hpp"

#include <span>

#include "core/support/random.hpp"
#include "server/log.hpp"
#include "server/store/block_codec.hpp"
#include "server/store/bytes.hpp"
#include "server/store/days.hpp"
#include "server/store/uploads.hpp"

namespace crowdcal {
namespace {

// Where a row has both, the value under the settings' spelling is the later one.
void respell(Series& series, const std::string& stored, const std::string& wanted) {
  const auto column = std::ranges::find(series.columns, stored, &Column::name);
  if (column == series.columns.end()) return;
  const std::vector<double> earlier = std::move(column->values);
  series.columns.erase(column);
  std::vector<double>& values = series.column(wanted).values;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) values[row] = earlier[row];
  }
}

}  // namespace

StoredReadings::StoredReadings(Store& store, const CampaignSnapshot& snapshot)
    : store_(store), campaign_id_(snapshot.campaign_id), respellings_(snapshot.respellings) {
  BacklogChoice choice;
  if (snapshot.sensors.size() == 1) {
    choice.wants = [&](const std::string& sensor) { return sensor == snapshot.sensors[0].sensor->name; };
  }
  Backlog backlog;
  store.read([&](Database& db) { backlog = read_backlog(db, campaign_id_, choice); });
  damaged_uploads_ = backlog.damaged.size();
  store.damaged_reads() += damaged_uploads_;
  for (const CampaignSnapshot::Entry& entry : snapshot.sensors) {
    index_of_id_.emplace(entry.id, sensor_ids_.size());
    sensor_ids_.push_back(entry.id);
    unmerged_.push_back(std::move(backlog.by_sensor[entry.sensor->name]));
    settle(unmerged_.back());
  }
}

std::vector<std::int64_t> StoredReadings::days() const {
  std::set<std::int64_t> days;
  store_.read([&](Database& db) {
    // Hopping from day to day visits one entry of the index for each, where DISTINCT would visit every block's.
    std::optional<std::int64_t> day = kBeforeAll;
    while ((day = db.integer("SELECT min(day) FROM block WHERE campaign_id = ? AND day > ?", campaign_id_, *day))) {
      days.insert(*day);
    }
  });
  for (const Series& series : unmerged_) {
    for (const DayRows& rows : rows_by_day(series)) days.insert(rows.day);
  }
  return {days.begin(), days.end()};
}

std::vector<SensorSeries> StoredReadings::read_day(std::int64_t day) const {
  std::vector<std::vector<StoredBlock>> blocks(sensor_ids_.size());
  store_.read([&](Database& db) {
    Query row = db.query("SELECT id, data, sensor_id FROM block WHERE campaign_id = ? AND day = ? ORDER BY id",
                         campaign_id_, day);
    while (row.step()) {
      const auto sensor = index_of_id_.find(row.integer(2));
      if (sensor != index_of_id_.end()) blocks[sensor->second].push_back({row.integer(0), row.text(1)});
    }
  });
  std::vector<SensorSeries> parts;
  for (std::uint32_t sensor = 0; sensor < blocks.size(); ++sensor) {
    Series series = combine(sensor, day, blocks[sensor]);
    if (series.size() > 0) parts.push_back({sensor, std::move(series)});
  }
  return parts;
}

// Every merge into a day writes the block with its highest id. That id may have been used before, so the bytes count
// too.
std::optional<std::uint64_t> StoredReadings::fingerprint(std::int64_t day) const {
  std::uint64_t print = 0;
  const auto mix = [&](const auto& items) {
    const std::span bytes = std::as_bytes(std::span(items));
    print =
        scramble(print + std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  };
  store_.read([&](Database& db) {
    Query newest = db.query("SELECT id, data FROM block WHERE campaign_id = ? AND day = ? ORDER BY id DESC LIMIT 1",
                            campaign_id_, day);
    if (!newest.step()) return;
    print = newest.integer(0);
    mix(newest.text(1));
  });
  for (std::size_t sensor = 0; sensor < unmerged_.size(); ++sensor) {
    const DayRows rows = rows_on(unmerged_[sensor], day);
    if (rows.first == rows.last) continue;
    const auto mix_rows = [&](const auto& values) {
      mix(std::span(values).subspan(rows.first, rows.last - rows.first));
    };
    print += sensor;
    mix_rows(unmerged_[sensor].time_ms);
    mix_rows(unmerged_[sensor].lat);
    mix_rows(unmerged_[sensor].lon);
    for (const Column& column : unmerged_[sensor].columns) {
      mix(column.name);
      mix_rows(column.values);
    }
  }
  for (const auto& [stored, wanted] : respellings_) {
    mix(stored);
    mix(wanted);
  }
  return print;
}

std::vector<std::int64_t> StoredReadings::days_of(std::uint32_t sensor, const TimeSpan& span) const {
  const std::int64_t first = day_of(span.from_ms);
  const std::int64_t last = day_of(span.to_ms);
  std::set<std::int64_t> days;
  store_.read([&](Database& db) {
    Query row =
        db.query("SELECT day FROM block WHERE sensor_id = ? AND day BETWEEN ? AND ?", sensor_ids_[sensor], first, last);
    while (row.step()) days.insert(row.integer(0));
  });
  for (const DayRows& rows : rows_by_day(unmerged_[sensor])) {
    if (rows.day >= first && rows.day <= last) days.insert(rows.day);
  }
  return {days.begin(), days.end()};
}

Series StoredReadings::read(std::uint32_t sensor, std::int64_t day) const {
  std::vector<StoredBlock> blocks;
  store_.read([&](Database& db) {
    Query row =
        db.query("SELECT id, data FROM block WHERE sensor_id = ? AND day = ? ORDER BY id", sensor_ids_[sensor], day);
    while (row.step()) blocks.push_back({row.integer(0), row.text(1)});
  });
  return combine(sensor, day, blocks);
}

bool StoredReadings::was_whole() const {
  bool exists = false;
  store_.read([&](Database& db) { exists = db.integer("SELECT 1 FROM campaign WHERE id = ?", campaign_id_) == 1; });
  return exists && damaged() == 0;
}

Series StoredReadings::combine(std::uint32_t sensor, std::int64_t day, const std::vector<StoredBlock>& blocks) const {
  Series series;
  for (const StoredBlock& block : blocks) {
    try {
      Series part = decode_block(block.bytes);
      if (series.size() == 0) {
        series = std::move(part);
      } else {
        series.append(part);
      }
    } catch (const DamagedData&) {
      if (!damaged_blocks_.insert(block.id).second) continue;
      ++store_.damaged_reads();
      log_error("a block is damaged; crowdcal check says whose it is", {{"block", block.id}});
    }
  }
  const DayRows fresh = rows_on(unmerged_[sensor], day);
  if (fresh.first < fresh.last) series.append(unmerged_[sensor], fresh.first, fresh.last);
  settle(series);
  for (const auto& [stored, wanted] : respellings_) respell(series, stored, wanted);
  return series;
}

}  // namespace crowdcal
