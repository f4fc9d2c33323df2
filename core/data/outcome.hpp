#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/data/calibration.hpp"

namespace crowdcal {

// Disagreement between pairs of readings that a fit never saw, raw and calibrated.
struct HeldOutError {
  std::size_t count = 0;
  double rmse_before = 0;
  double rmse_after = 0;
};

// A reference against the sensors around it, calibrated without it.
struct LeftOutReference {
  std::string reference;
  std::optional<HeldOutError> error;  // Absent if nothing else ties its neighbours to a reference.
};

// The US EPA's performance figures: the sensor's hourly means regressed on the reference's.
struct Agreement {
  double slope = kMissing;
  double intercept = kMissing;
  double r_squared = kMissing;
  double rmse = kMissing;
  double nrmse_percent = kMissing;
};

struct Colocation {
  std::string sensor;
  std::string reference;
  std::size_t hours = 0;
  Agreement raw;
  Agreement calibrated;
};

// A meeting that would tie a group of sensors to a reference.
struct SuggestedVisit {
  std::vector<std::string> group;
  std::string sensor;
  std::string reference;
};

struct Evidence {
  std::optional<HeldOutError> held_out;
  std::vector<LeftOutReference> references_left_out;
  std::vector<Colocation> colocations;
};

struct Advice {
  std::optional<double> distance_m;  // What the data supports; absent where it cannot tell.
  std::optional<double> window_s;
  std::vector<SuggestedVisit> visits;
};

// What a run made of one quantity.
struct Outcome {
  std::string quantity;
  std::string failure;                    // Why there is no result; empty on success.
  std::vector<Calibration> calibrations;  // One for each sensor, in the order given; empty on failure.
  std::size_t readings = 0;
  std::size_t rendezvous = 0;
  Evidence evidence;
  Advice advice;
  std::vector<std::string> notes;     // Choices that the run made, in plain words.
  std::vector<std::string> warnings;  // What the organiser should look into.
};

}  // namespace crowdcal
