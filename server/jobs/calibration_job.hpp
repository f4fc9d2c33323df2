#pragma once

#include <functional>

#include "core/calibrate.hpp"
#include "server/jobs/checkpoints.hpp"
#include "server/store/runs.hpp"

namespace crowdcal {

using Calibrator = std::function<decltype(calibrate)>;

// Calibrates each of the campaign's quantities from all that is stored, or locates its microphones.
RunEnding calibrate_campaign(Store& store, Campaign& campaign, const Calibrator& calibrator, Checkpoints& checkpoints,
                             RunOptions options);

}  // namespace crowdcal
