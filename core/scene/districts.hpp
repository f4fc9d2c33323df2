#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/scene/meetings.hpp"

namespace crowdcal {

// Fixed sensors never meet, but those around one station share its background air. This gathers their hourly means
// into one meeting for each hour and district.
class Districts {
 public:
  Districts(std::span<const Sensor> sensors, const QuantitySettings& settings);

  // Takes the visits of sensors that stood still, in order of time.
  void add(const Visit& visit, std::int64_t window, bool met_somebody);
  // Needs the meetings' reports and direct meetings. A district where those already serve everybody adds nothing.
  void add_meetings_to(Meetings& meetings);

  std::size_t hours() const { return hours_; }

 private:
  struct Hour {
    std::int64_t index = 0;
    Attendance attendance;
  };

  struct Record {
    std::vector<Hour> hours;
    std::vector<Visit> open;
    std::int64_t open_index = 0;
    std::size_t hours_seen = 0;
    std::size_t hours_met = 0;
    bool met = false;
  };

  void close_hour(std::uint32_t sensor);
  bool keeps(std::uint32_t sensor, std::int64_t hour) const;
  void thin();
  std::vector<std::uint32_t> assign_sites(Meetings& meetings);
  void add_district(std::vector<const Hour*>& hours, Meetings& meetings) const;

  std::span<const Sensor> sensors_;
  const QuantitySettings& settings_;
  std::int64_t hour_ms_;  // Longer than an hour if the windows are, or every station's means.
  std::vector<Record> records_;
  double reference_favour_;
  std::size_t hours_ = 0;
  double hours_each_ = kInfinity;  // About how many a sensor keeps.
};

}  // namespace crowdcal
