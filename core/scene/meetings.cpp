#include "core/scene/meetings.hpp"

#include <algorithm>
#include <map>

#include "core/scene/districts.hpp"
#include "core/support/runs.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kSamePlaceWindows = 6;
constexpr std::int64_t kWindowsBetweenSweeps = 8 * kSamePlaceWindows;

class Collector {
 public:
  Collector(std::span<const Sensor> sensors, const QuantitySettings& settings)
      : sensors_(sensors), settings_(settings), rank_(sensors.size()), districts_(sensors, settings) {
    std::uint32_t rank = 0;
    for (const std::uint32_t sensor : order_by_name(sensors)) rank_[sensor] = rank++;
  }

  void add(const Scene& scene) {
    close_long_means_before(scene.window * window_ms(settings_));
    if (const std::int64_t sweep = floor_divide(scene.window, kWindowsBetweenSweeps); sweep != sweep_) {
      pair_lonely_visits();
      sweep_ = sweep;
    }
    for (const Scene::Cell& cell : scene.cells) {
      const std::span<const Visit> visits = scene.visits_in(cell);
      if (visits.size() == 1 && !visits[0].still && !Places::is_disc(cell.place))
        lonely_.push_back({cell.place, visits[0]});
      for (const Visit& visit : visits) {
        if (visit.long_mean) host(visit, visits);
        if (!visit.long_mean && visits.size() > 1) meetings_.attendances.push_back({visit});
        if (visit.still) districts_.add(visit, scene.window, visits.size() > 1);
      }
      meetings_.close(MeetingKind::kRendezvous);
    }
  }

  Meetings finish(std::vector<TrackReport> reports) && {
    close_long_means_before(kAfterAll);
    pair_lonely_visits();
    meetings_.reports = std::move(reports);
    districts_.add_meetings_to(meetings_);
    return std::move(meetings_);
  }

 private:
  struct Lonely {
    Places::Id place;
    Visit visit;
  };

  // Of several long means over intervals of one length, the first is the host.
  void host(const Visit& mean, std::span<const Visit> cell) {
    const auto length = [&](const Visit& visit) { return visit.long_mean ? sensors_[visit.sensor].averaging_ms : 0; };
    if (cell.size() < 2 || &*std::ranges::find(cell, length(mean), length) != &mean) return;
    std::vector<Visit>& guests = long_means_[{mean.time_ms + length(mean) / 2, rank_[mean.sensor]}];
    for (const Visit& visit : cell) {
      if (length(visit) <= length(mean) && (&visit != &mean || guests.empty() || !holds(guests, mean)))
        guests.push_back(visit);
    }
  }

  static bool holds(const std::vector<Visit>& visits, const Visit& one) {
    return std::ranges::find(visits, one.sensor, &Visit::sensor) != visits.end();
  }

  // Calls attend(pooled visit, number of parts) for each sensor among the visits, by name.
  template <class Attend>
  void pool_by_sensor(std::vector<const Visit*>& visits, Attend attend) const {
    const auto rank = [&](const Visit* visit) { return rank_[visit->sensor]; };
    std::ranges::sort(visits, {}, [&](const Visit* visit) { return std::pair(rank(visit), visit); });
    for_each_run(visits, rank,
                 [&](std::span<const Visit*> parts) { attend(pool(parts, settings_.scale), parts.size()); });
  }

  // A mean of m windows out of M misses the mean of all by a variance in proportion to 1/m - 1/M.
  void close_long_means_before(std::int64_t time_ms) {
    while (!long_means_.empty() && long_means_.begin()->first.first <= time_ms) {
      const auto entry = long_means_.extract(long_means_.begin());
      std::vector<const Visit*> visits;
      std::int64_t length_ms = 0;
      for (const Visit& visit : entry.mapped()) {
        visits.push_back(&visit);
        length_ms = std::max(length_ms, sensors_[visit.sensor].averaging_ms);
      }
      const double whole = static_cast<double>(window_ms(settings_)) / static_cast<double>(length_ms);
      pool_by_sensor(visits, [&](const Visit& visit, std::size_t windows) {
        const double gap = rank_[visit.sensor] == entry.key().second ? 0 : 1 / static_cast<double>(windows) - whole;
        meetings_.attendances.push_back({visit, static_cast<float>(std::max(gap, 0.0))});
      });
      meetings_.close(MeetingKind::kLongMean);
    }
  }

  // Most visits of a moving sensor meet nobody. One who passes the same spot a little later is the next best thing.
  void pair_lonely_visits() {
    const std::int64_t longest_ms = kSamePlaceWindows * window_ms(settings_);
    std::vector<std::pair<Places::Id, const Visit*>> order;
    order.reserve(lonely_.size());
    for (const Lonely& one : lonely_) order.emplace_back(one.place, &one.visit);
    std::ranges::sort(order);
    std::vector<const Visit*> visits;
    for (auto first = order.begin(), last = first; first != order.end(); first = last) {
      visits.clear();
      const std::int64_t first_ms = first->second->time_ms;
      double mean_ms = 0;
      for (; last != order.end() && last->first == first->first && last->second->time_ms < first_ms + longest_ms;
           ++last) {
        visits.push_back(last->second);
        mean_ms +=
            (static_cast<double>(last->second->time_ms - first_ms) - mean_ms) / static_cast<double>(visits.size());
      }
      if (visits.size() < 2) continue;
      pool_by_sensor(visits, [&](const Visit& visit, std::size_t /*windows*/) {
        const double gap =
            std::abs(static_cast<double>(visit.time_ms - first_ms) - mean_ms) / static_cast<double>(longest_ms);
        meetings_.attendances.push_back({visit, static_cast<float>(gap)});
      });
      meetings_.close(MeetingKind::kSamePlace);
    }
    lonely_.clear();
  }

  std::span<const Sensor> sensors_;
  const QuantitySettings& settings_;
  std::vector<std::uint32_t> rank_;
  Meetings meetings_;
  std::map<std::pair<std::int64_t, std::uint32_t>, std::vector<Visit>>
      long_means_;  // By their end and their host's rank.
  std::vector<Lonely> lonely_;
  std::int64_t sweep_ = 0;
  Districts districts_;
};

}  // namespace

void Meetings::close(MeetingKind kind) {
  if (attendances.size() < start.back() + 2) {
    attendances.resize(start.back());
    return;
  }
  kinds.push_back(kind);
  start.push_back(attendances.size());
}

Meetings collect_meetings(const ReadingSource& source, std::span<const Sensor> sensors,
                          const QuantitySettings& settings, const RunOptions& options) {
  Collector collector(sensors, settings);
  std::vector<TrackReport> reports =
      for_each_scene(source, sensors, settings, options, [&](const Scene& scene) { collector.add(scene); });
  return std::move(collector).finish(std::move(reports));
}

}  // namespace crowdcal
