#include "server/store/geometry.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "proto/array/geometry.hpp"
#include "proto/settings.hpp"

namespace crowdcal {

RunEnding geometry_ending(const CampaignSnapshot& snapshot, const Geometry& geometry) {
  std::vector<std::pair<std::int64_t, std::string>> records;
  for (const CampaignSnapshot::Entry& entry : snapshot.sensors) {
    const auto found = std::ranges::find(geometry.microphones, entry.sensor->name, &LocatedMicrophone::name);
    if (found != geometry.microphones.end())
      records.emplace_back(entry.id, encode_microphone(*found, geometry.dimensions));
  }
  auto save = [records = std::move(records), summary = encode_geometry_summary(geometry),
               settings = encode_settings(snapshot.setup->settings)](Database& db, std::int64_t run_id) {
    db.execute("UPDATE run SET settings = ? WHERE id = ?", settings, run_id);
    db.execute("INSERT INTO geometry (run_id, summary) VALUES (?, ?)", run_id, summary);
    for (const auto& [sensor_id, record] : records) {
      // The sensor may have been deleted during the run.
      db.execute("INSERT INTO placement (run_id, sensor_id, record) SELECT ?, id, ? FROM sensor WHERE id = ?", run_id,
                 record, sensor_id);
    }
  };
  return {.state = RunState::kDone, .revision = snapshot.revision, .save = std::move(save)};
}

std::optional<StoredGeometry> load_geometry(Store& store, const Campaign& campaign, const GeometryChoice& choice) {
  std::optional<StoredGeometry> found;
  store.read([&](Database& db) {
    Query run = db.query(
        "SELECT id, number, finished_ms, iif(?3 IS NULL, summary, '') FROM run JOIN geometry ON run_id = id "
        "WHERE campaign_id = ?1 AND number = ifnull(?2, number) ORDER BY number DESC LIMIT 1",
        campaign.id, choice.run, choice.only_sensor_id);
    if (!run.step()) return;
    found = {run.integer(1), run.integer(2), run.text(3)};
    Query row = db.query(
        "SELECT name, record FROM placement JOIN sensor ON id = sensor_id WHERE run_id = ? AND sensor_id = ifnull(?, "
        "sensor_id)",
        run.integer(0), choice.only_sensor_id);
    while (row.step()) found->microphones.emplace(row.text(0), row.text(1));
  });
  return found;
}

}  // namespace crowdcal
