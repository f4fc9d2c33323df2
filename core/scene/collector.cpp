#include "core/scene/collector.hpp"

#include <algorithm>

#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kSamePlaceWindows = 6;
constexpr std::int64_t kWindowsBetweenSweeps = 8 * kSamePlaceWindows;

bool holds(const std::vector<Visit>& visits, const Visit& one) {
  return std::ranges::find(visits, one.sensor, &Visit::sensor) != visits.end();
}

}  // namespace

Collector::Collector(std::span<const Sensor> sensors, const QuantitySettings& settings)
    : sensors_(sensors),
      settings_(settings),
      rank_(sensors.size()),
      stays_(sensors.size()),
      districts_(sensors, settings),
      thinning_(sensors, settings) {
  std::uint32_t rank = 0;
  for (const std::uint32_t sensor : order_by_name(sensors)) rank_[sensor] = rank++;
  meetings_.dropped_rendezvous_of.resize(sensors.size());
}

void Collector::add(const Scene& scene) {
  make_room(lonely_.size() + scene.visits.size());
  close_long_means_before(scene.window * window_ms(settings_));
  if (const std::int64_t sweep = floor_divide(scene.window, kWindowsBetweenSweeps); sweep != sweep_) {
    pair_lonely_visits();
    sweep_ = sweep;
  }
  for (const Scene::Cell& cell : scene.cells) {
    const std::span<const Visit> visits = scene.visits_in(cell);
    if (visits.size() == 1 && !visits[0].still && !Places::is_disc(cell.place)) {
      lonely_places_.push_back({cell.place, lonely_.size()});
      lonely_.push_back(visits[0]);
    }
    for (const Visit& visit : visits) {
      if (visit.long_mean) host(visit, visits);
      if (!visit.long_mean && visits.size() > 1)
        meetings_.attendances.push_back({.visit = visit, .stay = stay_of(visit)});
      if (visit.still) districts_.add(visit, scene.window, visits.size() > 1);
    }
    meetings_.close(MeetingKind::kRendezvous);
  }
  thinning_.sift(meetings_);
}

Meetings Collector::finish(std::vector<TrackReport> reports) && {
  make_room(lonely_.size());
  close_long_means_before(kAfterAll);
  pair_lonely_visits();
  meetings_.reports = std::move(reports);
  districts_.add_meetings_to(meetings_);
  thinning_.sift(meetings_, true);
  return std::move(meetings_);
}

std::uint32_t Collector::stay_of(const Visit& visit) {
  Stay& stay = stays_[visit.sensor];
  if (stay.last_ms < visit.time_ms - 3 * window_ms(settings_) ||
      short_distance_m2(visit.position, stay.place) > square(settings_.distance_m)) {
    stay.place = visit.position;
    ++stay.number;
  }
  stay.last_ms = visit.time_ms;
  return stay.number;
}

// Doubling would copy everything once more and, at the limit, take twice the memory. Room that is unused costs none.
void Collector::make_room(std::size_t visits) {
  const std::size_t needed = meetings_.attendances.size() + visits;
  if (needed <= meetings_.attendances.capacity()) return;
  const std::size_t ample = std::max(settings_.max_visits, needed) * 3 / 2;
  meetings_.attendances.reserve(needed > 50'000 ? std::min(64 * needed, ample) : 4 * needed);
}

// Of several long means over intervals of one length, the first is the host.
void Collector::host(const Visit& mean, std::span<const Visit> cell) {
  const auto length = [&](const Visit& visit) { return visit.long_mean ? sensors_[visit.sensor].averaging_ms : 0; };
  if (cell.size() < 2 || &*std::ranges::find(cell, length(mean), length) != &mean) return;
  std::vector<Visit>& guests = long_means_[{mean.time_ms + length(mean) / 2, rank_[mean.sensor]}];
  for (const Visit& visit : cell) {
    if (length(visit) <= length(mean) && (&visit != &mean || guests.empty() || !holds(guests, mean)))
      guests.push_back(visit);
  }
}

// Calls attend(pooled visit, number of parts) for each sensor among the visits, by name.
template <class Attend>
void Collector::pool_by_sensor(std::vector<const Visit*>& visits, Attend attend) {
  const auto rank = [&](const Visit* visit) { return rank_[visit->sensor]; };
  std::ranges::sort(visits, {}, [&](const Visit* visit) { return std::pair(rank(visit), visit); });
  for_each_run(visits, rank, [&](std::span<const Visit*> own) {
    parts_.clear();
    for (const Visit* visit : own) parts_.push_back(*visit);
    attend(pool(parts_, settings_.scale), own.size());
  });
}

// A mean of m windows out of M misses the mean of all by a variance in proportion to 1/m - 1/M.
void Collector::close_long_means_before(std::int64_t time_ms) {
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
void Collector::pair_lonely_visits() {
  const std::int64_t longest_ms = kSamePlaceWindows * window_ms(settings_);
  sort_by_key(lonely_places_);
  std::vector<const Visit*> visits;
  for (auto first = lonely_places_.begin(), last = first; first != lonely_places_.end(); first = last) {
    visits.clear();
    const std::int64_t first_ms = lonely_[first->index].time_ms;
    double mean_ms = 0;
    for (; last != lonely_places_.end() && last->key == first->key &&
           lonely_[last->index].time_ms < first_ms + longest_ms;
         ++last) {
      visits.push_back(&lonely_[last->index]);
      mean_ms +=
          (static_cast<double>(visits.back()->time_ms - first_ms) - mean_ms) / static_cast<double>(visits.size());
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
  lonely_places_.clear();
}

}  // namespace crowdcal
