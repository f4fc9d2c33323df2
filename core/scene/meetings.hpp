#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/scene/scenes.hpp"

namespace crowdcal {

// The ways in which sensors can have seen the same air, from the surest to the loosest.
enum class MeetingKind : std::uint8_t {
  kRendezvous,  // One cell in one window.
  kLongMean,    // One cell, over the whole interval that a slow instrument averages.
  kSamePlace,   // One cell, some windows apart. Only for visits that met nobody.
  kDistrict,    // Fixed sensors around a station, in one hour.
};

// Whether it ties sensors together without any assumption about the field.
constexpr bool is_direct(MeetingKind kind) { return kind <= MeetingKind::kLongMean; }

// A place where a fixed sensor stood.
struct Site {
  Position position;
  double station_m = 0;  // To the nearest fixed reference.
  std::uint32_t district = 0;
  std::size_t stations = 1;  // In its district.
};

struct Attendance {
  static constexpr std::uint32_t kNoSite = ~std::uint32_t{0};

  Visit visit;
  float gap = 0;    // How far its time is from the meeting's. The variance that this adds is in proportion.
  float cycle = 0;  // In a district: how active its local sources are at that hour of the day.
  std::uint32_t site = kNoSite;
  std::uint32_t stay = 0;  // Numbers each unbroken run of a sensor's rendezvous in one place.
};

// All that calibration keeps of a campaign's readings.
struct Meetings {
  std::vector<MeetingKind> kinds;
  std::vector<std::uint32_t> start = {0};  // Meeting i holds attendances [start[i], start[i + 1]), by sensor name.
  std::vector<Attendance> attendances;
  std::vector<Site> sites;
  std::vector<TrackReport> reports;  // For each sensor.

  // What was left out to keep within `max_visits`.
  std::size_t dropped_visits = 0;
  std::size_t dropped_rendezvous = 0;
  std::vector<std::size_t> dropped_rendezvous_of;  // For each sensor.

  std::span<const Attendance> at(std::size_t meeting) const {
    return {attendances.data() + start[meeting], attendances.data() + start[meeting + 1]};
  }
  // Makes a meeting of the attendances added since the last one, or drops them if they are fewer than two.
  void close(MeetingKind kind);
};

// The meetings of a campaign's earlier days. It is used only if those days, the sensors and the settings are unchanged.
struct Checkpoint {
  struct State;

  std::shared_ptr<const State> state;
  std::size_t bytes = 0;  // Roughly.
};

Meetings collect_meetings(const ReadingSource& source, std::span<const Sensor> sensors,
                          const QuantitySettings& settings, const RunOptions& options);

}  // namespace crowdcal
