#include "server/jobs/array_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/acoustic/locate.hpp"
#include "server/store/arrivals.hpp"
#include "server/store/geometry.hpp"

namespace crowdcal {
namespace {

// It bounds a run's memory. Each microphone has an equal share, so that one that floods cannot crowd out the rest.
constexpr std::size_t kArrivalsInARun = 1'000'000;

}  // namespace

RunEnding locate_campaign(Store& store, const CampaignSnapshot& snapshot, const RunOptions& options) {
  const std::size_t share = kArrivalsInARun / std::clamp<std::size_t>(snapshot.sensors.size(), 1, kMaxMicrophones);
  std::vector<Arrival> arrivals;
  std::size_t cut_short = 0;
  for (const CampaignSnapshot::Entry& microphone : snapshot.sensors) {
    std::vector<Arrival> own = latest_arrivals(store, microphone, share + 1);
    if (own.size() > share) {
      own.pop_back();
      ++cut_short;
    }
    std::ranges::move(own, std::back_inserter(arrivals));
  }
  Result<Geometry> geometry = locate(arrivals, *snapshot.setup->settings.array, options);
  if (!geometry)
    return {.error = fmt::format("The array was not located: {}.", geometry.error().message),
            .revision = snapshot.revision};
  if (cut_short > 0) {
    geometry->warnings.push_back(
        fmt::format("of {} of the microphones, only the latest {} arrivals were used", cut_short, share));
  }
  return geometry_ending(snapshot, *geometry);
}

}  // namespace crowdcal
