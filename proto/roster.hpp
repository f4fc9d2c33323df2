#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/sensor.hpp"
#include "core/support/result.hpp"
#include "proto/json_fwd.hpp"

namespace crowdcal {

// One row of a roster. What it leaves out stays as it was, and a sensor may have several rows.
struct RosterEntry {
  std::string sensor;
  std::optional<Role> role;
  std::optional<std::vector<std::string>> role_quantities;
  std::optional<std::int64_t> averaging_ms;
  std::optional<Stamp> stamp;

  std::optional<std::int64_t> from_ms;  // When the facts below took effect.
  std::optional<std::string> model;
  std::optional<Position> position;
  bool mobile = false;        // It no longer has a fixed position.
  bool new_hardware = false;  // A swap or a cleaning.
};

struct Roster {
  std::vector<RosterEntry> entries;
  std::vector<std::string> notes;  // Such as the columns that were left out.
};

// A JSON array, one JSON object, or CSV. One bad row refuses the whole, and the message names it.
Result<Roster> decode_roster(std::string_view text);

// Brings a new or known sensor up to date. Without a date, a first model or position holds from the beginning, and a
// changed one, like a swap, from `now_ms`.
void apply_entry(const RosterEntry& entry, std::int64_t now_ms, Sensor& sensor);

// The sensor's role and latest facts under the roster's names, with its `history`.
Json sensor_json(const Sensor& sensor);

}  // namespace crowdcal
