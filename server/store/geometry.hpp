#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/acoustic/array.hpp"
#include "server/store/runs.hpp"

namespace crowdcal {

// The ending of a run that located the snapshot's microphones.
RunEnding geometry_ending(const CampaignSnapshot& snapshot, const Geometry& geometry);

// What one run left, as JSON.
struct StoredGeometry {
  std::int64_t run = 0;
  std::int64_t computed_at_ms = 0;
  std::string summary;                             // All but the microphones. Empty if only one was asked for.
  std::map<std::string, std::string> microphones;  // By name.
};

struct GeometryChoice {
  std::optional<std::int64_t> run;  // Or else the latest that has a geometry.
  std::optional<std::int64_t> only_sensor_id;
};

std::optional<StoredGeometry> load_geometry(Store& store, const Campaign& campaign, const GeometryChoice& choice);

}  // namespace crowdcal
