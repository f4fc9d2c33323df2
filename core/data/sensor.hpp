#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/basics.hpp"

namespace crowdcal {

enum class Role { kSensor, kReference };

// Which end of its averaging interval a mean's time names.
enum class Stamp { kStart, kEnd };

// All that holds of a sensor from `from_ms` until its next facts, so that a move or a swap never changes the past.
struct SensorFacts {
  std::int64_t from_ms = kBeforeAll;
  std::optional<Position> position;  // Of a fixed sensor. Readings without a fix take it.
  std::string model;
  bool new_hardware = false;  // A swap or a cleaning: the calibration starts afresh here.

  bool operator==(const SensorFacts&) const = default;
};

struct Sensor {
  std::string name;
  Role role = Role::kSensor;
  std::vector<std::string> role_quantities;  // The quantities that `role` is limited to; empty for all.
  std::int64_t averaging_ms = 0;             // 0 for a sensor that reports instants.
  Stamp stamp = Stamp::kStart;
  std::vector<SensorFacts> history;  // By time. Nothing is known before the first entry.

  bool is_reference_for(std::string_view quantity) const {
    return role == Role::kReference &&
           (role_quantities.empty() || std::ranges::find(role_quantities, quantity) != role_quantities.end());
  }

  // Null before the first entry.
  const SensorFacts* facts_at(std::int64_t time_ms) const {
    const auto next = std::ranges::upper_bound(history, time_ms, {}, &SensorFacts::from_ms);
    return next == history.begin() ? nullptr : &*(next - 1);
  }

  bool operator==(const Sensor&) const = default;
};

}  // namespace crowdcal
