#include "core/scene/thinning.hpp"

#include <algorithm>

#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

std::uint32_t sensor_of(const Attendance& attendance) { return attendance.visit.sensor; }

constexpr std::size_t with_slack(std::size_t visits) { return visits + visits / 5; }

}  // namespace

double reference_favour(std::span<const Sensor> sensors, const QuantitySettings& settings) {
  const auto references =
      std::ranges::count_if(sensors, [&](const Sensor& one) { return one.is_reference_for(settings.name); });
  return std::clamp(static_cast<double>(sensors.size()) / static_cast<double>(4 * references + 1), 1.0, 30.0);
}

Thinning::Thinning(std::span<const Sensor> sensors, const QuantitySettings& settings)
    : most_visits_(settings.max_visits),
      next_check_(with_slack(most_visits_)),
      busy_(sensors.size()),
      well_joined_(sensors.size()) {
  const double favour = reference_favour(sensors, settings);
  for (const Sensor& sensor : sensors) step_.push_back(sensor.is_reference_for(settings.name) ? 1 / favour : 1);
}

void Thinning::sift(Meetings& meetings, bool is_last) {
  for (std::size_t k = meetings.start[sifted_]; k < meetings.attendances.size(); ++k) {
    const std::uint32_t sensor = sensor_of(meetings.attendances[k]);
    busy_[sensor] += step_[sensor];
  }
  const bool has_begun = highest_price_ < kInfinity;
  if (has_begun) drop_dear(meetings, sifted_);
  if (is_last ? has_begun || meetings.attendances.size() > most_visits_ : meetings.attendances.size() > next_check_) {
    lower_price(meetings);
    drop_dear(meetings, 0);
    next_check_ = with_slack(std::max(most_visits_, meetings.attendances.size()));
  }
  sifted_ = meetings.kinds.size();
}

double Thinning::price_of(const Meetings& meetings, std::size_t meeting) const {
  constexpr double kWeakEvidence = 4;
  double least_busy = kInfinity;
  for (const Attendance& attendance : meetings.at(meeting))
    least_busy = std::min(least_busy, busy_[sensor_of(attendance)]);
  return lot(meetings.at(meeting)[0].visit.time_ms, 0) * least_busy *
         (meetings.kinds[meeting] == MeetingKind::kSamePlace ? kWeakEvidence : 1);
}

// Prices only rise and the limit only falls, so no meeting is dropped that would have stayed in the end.
void Thinning::lower_price(const Meetings& meetings) {
  std::vector<double> prices;  // One for each visit.
  prices.reserve(meetings.attendances.size());
  for (std::size_t meeting = 0; meeting < meetings.kinds.size(); ++meeting)
    prices.insert(prices.end(), meetings.at(meeting).size(), price_of(meetings, meeting));
  if (prices.size() > most_visits_) {
    const double share = static_cast<double>(most_visits_) / static_cast<double>(prices.size());
    std::vector<double> sample = sample_of(prices.size(), [&](std::size_t k) { return prices[k]; });
    highest_price_ = std::min(highest_price_, quantile(sample, share));
  }
  well_joined_ = Groups(busy_.size());
  for (std::size_t meeting = 0; meeting < meetings.kinds.size(); ++meeting) {
    if (is_direct(meetings.kinds[meeting]) && prices[meetings.start[meeting]] < highest_price_ / kBridgeMargin)
      well_joined_.join_all(meetings.at(meeting), sensor_of);
  }
}

void Thinning::drop_dear(Meetings& meetings, std::size_t first) {
  if (first == 0) bridges_ = 0;
  std::size_t kept = first;
  std::uint32_t end = meetings.start[first];
  for (std::size_t meeting = first; meeting < meetings.kinds.size(); ++meeting) {
    const std::span<const Attendance> present = meetings.at(meeting);
    const MeetingKind kind = meetings.kinds[meeting];
    const bool is_cheap = price_of(meetings, meeting) < highest_price_;
    if (is_cheap || (is_direct(kind) && 10 * bridges_ < most_visits_ && !well_joined_.are_joined(present, sensor_of))) {
      bridges_ += is_cheap ? 0 : present.size();
      meetings.kinds[kept] = kind;
      meetings.start[kept++] = end;
      for (const Attendance& attendance : present) meetings.attendances[end++] = attendance;
      continue;
    }
    meetings.dropped_visits += present.size();
    if (!is_direct(kind)) continue;
    ++meetings.dropped_rendezvous;
    for (const Attendance& attendance : present) ++meetings.dropped_rendezvous_of[sensor_of(attendance)];
  }
  meetings.kinds.resize(kept);
  meetings.start.resize(kept + 1);
  meetings.start[kept] = end;
  meetings.attendances.resize(end);
}

}  // namespace crowdcal
