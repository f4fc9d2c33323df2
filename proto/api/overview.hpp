#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/calibration.hpp"
#include "core/data/sensor.hpp"
#include "proto/names.hpp"

namespace crowdcal {

// How a sensor came to be known: from the admin's roster, by a join code, or by a reading sent in its name.
enum class Origin { kEnrolled, kJoined, kSeen };

template <>
inline constexpr auto kNames<Origin> = std::to_array<std::string_view>({"enrolled", "joined", "seen"});

struct LastRejection {
  std::int64_t time_ms = kBeforeAll;  // kBeforeAll if there has been none.
  std::string field;
  std::string message;
};

// What has arrived in a sensor's name. A row sent twice counts twice.
struct Activity {
  std::int64_t last_contact_ms = kBeforeAll;
  std::int64_t newest_reading_ms = kBeforeAll;
  std::int64_t accepted = 0;
  std::int64_t rejected = 0;
  std::int64_t without_fix = 0;  // Accepted rows with neither a position of their own nor a fixed one.
  LastRejection last_rejection;
};

struct QuantityStatus {
  std::string quantity;
  Status status = Status::kUncalibrated;
  std::string reason;
};

struct SensorOverview {
  std::shared_ptr<const Sensor> sensor;
  Origin origin = Origin::kEnrolled;
  Activity activity;
  std::vector<QuantityStatus> statuses;
};

struct CampaignOverview {
  std::string name;
  std::vector<std::string> quantities;
  std::size_t sensors = 0;
  Activity activity;  // Of all its sensors together.
};

std::string encode_sensor_overview(const SensorOverview& sensor);
// `unknown` holds names under which only rejected rows have come, so that no sensor was made.
std::string encode_sensor_overviews(std::span<const SensorOverview> sensors,
                                    const std::map<std::string, Activity>& unknown);
std::string encode_campaign_overviews(std::span<const CampaignOverview> campaigns);

}  // namespace crowdcal
