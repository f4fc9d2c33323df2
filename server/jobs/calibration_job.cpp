#include "server/jobs/calibration_job.hpp"

#include <fmt/format.h>

#include <chrono>

#include "core/field/atlas.hpp"
#include "server/heap.hpp"
#include "server/jobs/array_job.hpp"
#include "server/store/dictionaries.hpp"
#include "server/store/results.hpp"
#include "server/store/stored_readings.hpp"

namespace crowdcal {

RunEnding calibrate_campaign(Store& store, Campaign& campaign, const Calibrator& calibrator, Checkpoints& checkpoints,
                             RunOptions options) {
  const std::int64_t erasures = campaign.state.lock()->erased->erasures();
  const CampaignSnapshot snapshot = snapshot_of(campaign);
  if (snapshot.setup->settings.array) return locate_campaign(store, snapshot, options);
  const StoredReadings readings(store, snapshot);
  const std::vector<Sensor> sensors = snapshot.copy_sensors();

  // Each stage of a large run leaves hundreds of megabytes in pieces.
  options.progress = [began = std::chrono::steady_clock::now()](std::string_view /*stage*/, double share) {
    if ((share == 0 || share > 0.9) && std::chrono::steady_clock::now() - began > std::chrono::seconds(1))
      give_back_freed_memory();
  };
  std::vector<Outcome> outcomes;
  for (QuantitySettings quantity : snapshot.setup->settings.quantities) {
    if (options.stop.stop_requested()) return {};
    if (needs_dictionary(quantity.method)) quantity.dictionary = load_dictionary(store, campaign.id, quantity.name);
    Checkpoint checkpoint = checkpoints.take({campaign.id, quantity.name}, erasures);
    options.checkpoint = &checkpoint;
    Outcome& outcome = outcomes.emplace_back(calibrator(readings, sensors, quantity, options));
    if (readings.was_whole()) checkpoints.keep({campaign.id, quantity.name}, erasures, std::move(checkpoint));
    if (readings.damaged() > 0) {
      outcome.warnings.push_back(fmt::format(
          "{} stored blocks of readings are damaged and were left out. Restore a backup.", readings.damaged()));
    }
  }
  return calibration_ending(snapshot, std::move(outcomes));
}

}  // namespace crowdcal
