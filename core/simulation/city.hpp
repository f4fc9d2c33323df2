#pragma once

#include <cstdint>
#include <vector>

#include "core/data/readings.hpp"
#include "core/data/sensor.hpp"
#include "core/data/settings.hpp"

namespace crowdcal {

struct CityOptions {
  std::uint64_t seed = 1;
  int bikes = 100;
  int balconies = 0;
  int stations = 3;
  int days = 7;
  int blocks = 8;  // Along each side of the street grid.
  Position centre = {50.95, 1.86};
  std::int64_t start_ms = 20'514 * kDayMs;  // A midnight in March 2026.
  double noise = 1;                         // Scales the sensors' noise and the air's gusts.
  double spike_share = 0;                   // Of readings.
  int faulty = 0;                           // The first so many sensors are stuck, indoors or erratic, in turn.
  int drifting = 0;                         // The last so many lose gain and shift their offset.
  bool humid = false;                       // Particles swell in damp air, and sensors report `humidity`.
  int couriers = 0;  // The last so many bikes ride once an hour, day and night, instead of commuting.
};

// A PM2.5 campaign with known truth. The sensors are the bikes, then the balconies, then the stations.
struct City {
  QuantitySettings settings;
  std::vector<Sensor> sensors;  // In the order of the readings' `sensor_names`.
  std::vector<Line> truth;      // For each sensor: at the start, in dry air.
  Batch readings;               // By sensor, then by time.
  // For each reading, what a perfect calibration would make of it; missing for stations, spikes and faulty sensors.
  std::vector<double> ideal;
};

City simulate_city(const CityOptions& options);

// The median sensor's RMS distance between `values`, one for each reading, and the ideal ones, as a share of the mean
// level. A missing value counts as 0.
double median_error(const City& city, const std::vector<double>& values);

}  // namespace crowdcal
