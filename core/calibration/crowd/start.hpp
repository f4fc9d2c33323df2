#pragma once

#include <algorithm>
#include <vector>

#include "core/calibration/crowd/network.hpp"

namespace crowdcal::crowd {

// The fit works on levels y of spread near 1, and on each instrument's values brought roughly onto them. So its
// parameters all start at zero, and nothing in it depends on the units of the quantity or of any sensor.
struct Start {
  Line frame;                     // true = frame.offset + frame.gain * y
  std::vector<Line> instruments;  // raw is about offset + gain * y
  std::vector<Line> models;       // The same, for a typical instrument of each model.

  // A raw value as the fit sees it. Garbage such as 1e30 is cut to a size that is still wild, but safe to square.
  double value(const Observation& observation, double raw) const {
    return std::clamp(instruments[observation.instrument].to_true(raw), -1e5, 1e5);
  }
};

// Matches each instrument's median and spread to the references', which a few wild values do not move.
Start find_start(const Network& network, const QuantitySettings& settings);

// The datasheet's line, or else the identity.
Line datasheet_line(const QuantitySettings& settings);

}  // namespace crowdcal::crowd
