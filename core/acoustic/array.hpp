#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/data/basics.hpp"

namespace crowdcal {

inline constexpr std::size_t kMaxMicrophones = 1000;
inline constexpr double kSecondNs = 1e9;
inline constexpr double kSpeedOfSound = 343;  // Metres a second, in air at 20 degrees Celsius.

// Metres. In two dimensions the last coordinate is 0.
using Point = std::array<double, 3>;

// One microphone heard one event. A nanosecond is a third of a micrometre; a Unix time in a double steps by 0.08 mm.
struct Arrival {
  std::string event;
  std::string microphone;
  std::int64_t time_ns = 0;

  bool operator==(const Arrival&) const = default;
};

enum class ArrayMethod {
  kAuto,        // Near or far field, robust to echoes.
  kKrekovic,    // Kreković, Baechler, Dokmanić and Vetterli, "Structure from Sound with Incomplete Data".
  kSvd,         // Thrun, "Affine Structure from Sound". Every microphone must hear every event.
  kAlternating  // Kuang, Ask, Burgess and Åström. One microphone must hear every event.
};
enum class Clocks { kShared, kFree };  // kFree gives each microphone an unknown offset.

using Anchors = std::map<std::string, Point>;  // Known positions, by microphone.

struct ArraySettings {
  int dimensions = 3;
  double speed_m_per_s = kSpeedOfSound;
  Clocks clocks = Clocks::kShared;
  ArrayMethod method = ArrayMethod::kAuto;
  Anchors anchors;

  bool operator==(const ArraySettings&) const = default;
};

struct LocatedMicrophone {
  std::string name;
  std::optional<Point> position;
  std::string reason;  // Why there is no position.
  // The expected root mean square distance from the true position: in the anchors' frame, or without anchors
  // after the best rotation and shift of the whole array.
  double error_m = kMissing;
  bool is_anchor = false;
  std::optional<std::int64_t> clock_offset_ns;  // With free clocks: how far ahead of the first placed microphone's.
  std::size_t heard = 0;
  std::size_t outliers = 0;  // Arrivals that the fit set aside as echoes or wrong peaks.

  bool operator==(const LocatedMicrophone&) const = default;
};

struct LocatedEvent {
  std::string name;
  std::optional<Point> direction;  // A unit vector from the mean of the placed microphones towards the source.
  std::optional<Point> position;   // Only where the wavefront's curvature shows the distance.
  // With a position, when the sound was made. Without, when it passed the mean of the placed microphones.
  std::optional<std::int64_t> time_ns;
  std::string reason;  // Why there is no direction.

  bool operator==(const LocatedEvent&) const = default;
};

struct Geometry {
  int dimensions = 3;
  bool near_field = false;
  double noise_m = kMissing;                   // The standard deviation of an arrival time, as a distance.
  std::vector<LocatedMicrophone> microphones;  // In order of name.
  std::vector<LocatedEvent> events;            // In order of name.
  std::vector<std::string> warnings;

  bool operator==(const Geometry&) const = default;
};

}  // namespace crowdcal
