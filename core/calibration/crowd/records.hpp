#pragma once

#include <span>
#include <vector>

#include "core/calibration/crowd/scales.hpp"

namespace crowdcal::crowd {

// The fit in the user's terms: one calibration for each sensor.
std::vector<Calibration> write_records(const Campaign& campaign, const Fit& fit, std::span<const Findings> findings,
                                       std::span<const Verdict> verdicts, std::span<const std::optional<Line>> scales);

}  // namespace crowdcal::crowd
