#pragma once

#include "core/calibrate.hpp"

namespace crowdcal::crowd {

// The method `auto`: meetings, then fits until no new fault, jump or drift shows, then statuses and evidence.
Outcome calibrate_crowd(const ReadingSource& source, std::span<const Sensor> sensors, const QuantitySettings& settings,
                        const RunOptions& options);

}  // namespace crowdcal::crowd
