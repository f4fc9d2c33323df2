#pragma once

#include <vector>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// Of a node's offset and log gain.
struct Covariance {
  double offset = 0;
  double both = 0;
  double gain = 0;
};

// What the data alone, without the population's help, says of one instrument.
struct Verdict {
  Status status = Status::kUncalibrated;
  bool saw_variation = false;    // Its meetings covered more variation than noise could explain.
  bool feels_reference = false;  // It is tied to one, if perhaps too loosely for a status.
  Covariance latest;             // For kRelative, given its group's scale. Not set for kUncalibrated.
};

// One verdict for each instrument.
std::vector<Verdict> judge(const Campaign& campaign, const Fit& fit);

}  // namespace crowdcal::crowd
