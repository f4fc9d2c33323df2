#include "core/review/encounters.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/support/random.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMostPoints = 300;
constexpr std::size_t kMostListed = 3;
constexpr std::size_t kMostLinksAtOnce = 8;  // Keeps a crowded cell from costing the square of its size.

using Counts = std::vector<std::unordered_map<std::uint32_t, std::uint32_t>>;

// Corrects a visit as if it were one reading.
class VisitCorrector {
 public:
  explicit VisitCorrector(const QuantitySettings& quantity) : row_(blank_row(quantity)), correct_(row_, quantity) {}

  double operator()(const Calibration& calibration, const Visit& visit) {
    row_.time_ms[0] = visit.time_ms;
    row_.columns[0].values[0] = visit.calm_mean;
    for (std::size_t index = 1; index < row_.columns.size() && index <= kMaxCovariates; ++index) {
      row_.columns[index].values[0] = from_pooled(visit.covariates[index - 1], is_humidity(row_.columns[index].name));
    }
    return correct_(calibration, 0);
  }

 private:
  static Series blank_row(const QuantitySettings& quantity) {
    Series row{.time_ms = {0}, .lat = {kMissing}, .lon = {kMissing}};
    row.column(quantity.name);
    for (const std::string& covariate : quantity.covariates) row.column(covariate);
    return row;
  }

  Series row_;
  Corrector correct_;
};

struct Sum {
  double total = 0;
  int count = 0;

  void add(double value, int times) {
    total += times * value;
    count += times;
  }
};

void sample(SensorEncounters& sensor, const PeerPoint& point, Random& random) {
  const std::size_t place = random.below(++sensor.comparisons);
  if (sensor.points.size() < kMostPoints) {
    sensor.points.push_back(point);
  } else if (place < kMostPoints) {
    sensor.points[place] = point;
  }
}

void compare_with_peers(const Meetings& meetings, std::span<const Calibration> calibrations,
                        const QuantitySettings& quantity, std::vector<SensorEncounters>& sensors) {
  VisitCorrector correct(quantity);
  Random random(1);
  std::vector<double> values;
  for (std::size_t meeting = 0; meeting < meetings.kinds.size(); ++meeting) {
    const std::span<const Attendance> present = meetings.at(meeting);
    Sum references;
    Sum others;
    const auto tally = [&](std::size_t index, int times) {
      const Status status = calibrations[present[index].visit.sensor].status_at(present[index].visit.time_ms);
      if (status >= Status::kUncalibrated || std::isnan(values[index])) return;
      (status == Status::kReference ? references : others).add(values[index], times);
    };
    values.clear();
    for (const Attendance& one : present) {
      values.push_back(correct(calibrations[one.visit.sensor], one.visit));
      tally(values.size() - 1, 1);
    }
    for (std::size_t index = 0; index < present.size(); ++index) {
      const Visit& visit = present[index].visit;
      tally(index, -1);
      if (const Sum& peers = references.count > 0 ? references : others; peers.count > 0) {
        sample(sensors[visit.sensor],
               {visit.time_ms, visit.calm_mean, values[index], peers.total / peers.count, references.count > 0},
               random);
      }
      tally(index, 1);
    }
  }
}

// Everybody is linked to the references that are present, and to a few others.
Counts count_meetings(const Meetings& meetings, std::span<const Calibration> calibrations) {
  Counts counts(calibrations.size());
  std::vector<std::uint32_t> present;
  const auto is_reference = [&](std::uint32_t sensor) { return calibrations[sensor].status == Status::kReference; };
  for (std::size_t meeting = 0; meeting < meetings.kinds.size(); ++meeting) {
    if (!is_direct(meetings.kinds[meeting])) continue;
    present.clear();
    for (const Attendance& one : meetings.at(meeting)) present.push_back(one.visit.sensor);
    for (std::size_t one = 0; one < present.size(); ++one) {
      const std::size_t reach = is_reference(present[one]) ? present.size() : kMostLinksAtOnce;
      for (std::size_t other = one - std::min(one, reach); other < std::min(present.size(), one + reach + 1); ++other) {
        if (other == one) continue;
        ++counts[present[one]][present[other]];
        const bool is_far = std::max(one, other) - std::min(one, other) > kMostLinksAtOnce;
        if (is_far && !is_reference(present[other])) ++counts[present[other]][present[one]];
      }
    }
  }
  return counts;
}

bool is_closer(const Acquaintance& one, const Acquaintance& other) {
  return one.meetings != other.meetings ? one.meetings > other.meetings : one.sensor < other.sensor;
}

void find_paths(const Counts& counts, std::span<const Calibration> calibrations,
                std::vector<SensorEncounters>& sensors) {
  std::vector<std::uint32_t> queue;
  for (std::uint32_t sensor = 0; sensor < sensors.size(); ++sensor) {
    if (calibrations[sensor].status != Status::kReference) continue;
    sensors[sensor].hops = 0;
    queue.push_back(sensor);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t from = queue[next];
    if (calibrations[from].status == Status::kFaulty) continue;
    const int hops = *sensors[from].hops + 1;
    for (const auto& [to, meetings] : counts[from]) {
      SensorEncounters& reached = sensors[to];
      if (!reached.hops) {
        reached.hops = hops;
        queue.push_back(to);
      }
      const Acquaintance step{from, meetings};
      if (reached.hops == hops && (!reached.via || is_closer(step, *reached.via))) reached.via = step;
    }
  }
}

}  // namespace

std::vector<SensorEncounters> review_encounters(const Meetings& meetings, std::span<const Calibration> calibrations,
                                                const QuantitySettings& quantity) {
  std::vector<SensorEncounters> sensors(calibrations.size());
  compare_with_peers(meetings, calibrations, quantity, sensors);
  const Counts counts = count_meetings(meetings, calibrations);
  find_paths(counts, calibrations, sensors);
  std::vector<Acquaintance> all;
  for (std::size_t index = 0; index < sensors.size(); ++index) {
    SensorEncounters& sensor = sensors[index];
    std::ranges::sort(sensor.points, {}, &PeerPoint::time_ms);
    all.clear();
    for (const auto& [other, count] : counts[index]) all.push_back({other, count});
    sensor.met.resize(std::min(all.size(), kMostListed));
    std::ranges::partial_sort_copy(all, sensor.met, is_closer, {}, {});
  }
  return sensors;
}

}  // namespace crowdcal
