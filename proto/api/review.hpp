#pragma once

#include <span>
#include <string>

#include "core/review/encounters.hpp"
#include "core/review/hourly_map.hpp"

namespace crowdcal {

// What the organiser's pages draw. Measured values are cut to five digits.

std::string encode_peers(const SensorEncounters& sensor);
// There is one calibration and one entry of `encounters` for each sensor.
std::string encode_network(std::span<const Calibration> calibrations, std::span<const SensorEncounters> encounters);
std::string encode_hourly_map(std::span<const MapHour> hours);

// The tiles that maps are drawn on. Without a URL there are none.
struct BaseMap {
  std::string url;
  std::string credit;
};

std::string encode_base_map(const BaseMap& base_map);

}  // namespace crowdcal
