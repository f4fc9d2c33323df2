#pragma once

#include <cstdint>
#include <vector>

#include "core/calibration/paper/matrix.hpp"
#include "core/data/readings.hpp"
#include "core/data/sensor.hpp"

namespace crowdcal {

struct DustOptions {
  std::uint64_t seed = 1;
  double missing = 0.9;  // The share of the sensors' entries that is missing.
  double meeting = 0.3;  // The share of the sensors that meet a reference, once each.
  double snr_db = kInfinity;
  // Entries go missing by chance alone, the references' too, so `meeting` has no say and a sensor may have no reading.
  bool freely_missing = false;
  int scenes = 1;  // Each with its own field and its own visits.
};

// The experiment of Dorffer et al., section IV: 25 dust sensors and 4 reference readings on 10 x 10 pixels, in a field
// of up to 0.5 mg/m3 that is a sum of 2 of 62 Gaussian atoms. Each sensor has at least two readings in each scene.
struct Dust {
  SensedMatrix matrix;        // With a row for every pixel, visited or not.
  std::vector<Line> truth;    // For each column.
  std::vector<double> field;  // For each row.

  Line mean_line() const;
  // The paper's score (38).
  double gain_rmse(std::span<const Line> lines) const;
};

Dust simulate_dust(const DustOptions& options);

// The same as a campaign: the pixels are a kilometre apart, each scene is an hour, and the last sensor is the
// reference.
struct DustCampaign {
  QuantitySettings settings;  // With the dictionary.
  std::vector<Sensor> sensors;
  Batch readings;
};

DustCampaign as_campaign(const Dust& dust);

}  // namespace crowdcal
