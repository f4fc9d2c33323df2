#include "core/scene/districts.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "core/calibration/links.hpp"
#include "core/scene/thinning.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

using Profile = std::array<double, 24>;  // By hour of the day.

std::size_t clock_hour(std::int64_t time_ms) { return (time_ms - day_of(time_ms) * kDayMs) / kHourMs; }

// Local sources follow the clock, and differ between places mainly in strength. So the daily profiles of the stations'
// differences from each other share one shape, their first principal component. It is not centred: what is left of
// it at night is what tells a place that is always dirtier from a sensor's offset.
Profile shared_shape(const std::vector<Profile>& profiles) {
  Profile shape;
  shape.fill(1);
  for (int iteration = 0; iteration < 30; ++iteration) {
    Profile next{};
    for (const Profile& profile : profiles) {
      double loading = 0;
      for (std::size_t hour = 0; hour < 24; ++hour) loading += profile[hour] * shape[hour];
      for (std::size_t hour = 0; hour < 24; ++hour) next[hour] += loading * profile[hour];
    }
    const double peak = std::ranges::max(next, {}, [](double value) { return std::abs(value); });
    for (std::size_t hour = 0; hour < 24; ++hour) shape[hour] = peak == 0 ? 0 : next[hour] / peak;
  }
  return shape;
}

Profile daily_profile(const std::array<std::vector<double>, 24>& differences) {
  Profile profile{};
  for (std::size_t hour = 0; hour < 24; ++hour) {
    std::vector<double> values = differences[hour];
    if (values.empty()) continue;
    const double low = quantile(values, 0.25);
    const double middle = quantile(values, 0.5);
    profile[hour] = (low + middle + quantile(values, 0.75)) / 3;
  }
  return profile;
}

Links direct_links(const Meetings& meetings, const std::vector<bool>& is_reference) {
  std::vector<std::uint32_t> start = {0};
  std::vector<std::uint32_t> members;
  for (std::size_t meeting = 0; meeting < meetings.kinds.size(); ++meeting) {
    if (!is_direct(meetings.kinds[meeting])) continue;
    for (const Attendance& attendance : meetings.at(meeting)) members.push_back(attendance.visit.sensor);
    start.push_back(members.size());
  }
  return find_links(start, members, is_reference);
}

}  // namespace

Districts::Districts(std::span<const Sensor> sensors, const QuantitySettings& settings)
    : sensors_(sensors),
      settings_(settings),
      hour_ms_(std::max(kHourMs, window_ms(settings))),
      records_(sensors.size()),
      reference_favour_(reference_favour(sensors, settings)) {
  std::int64_t quickest_ms = kAfterAll;
  for (const Sensor& sensor : sensors) {
    if (sensor.is_reference_for(settings.name)) quickest_ms = std::min(quickest_ms, sensor.averaging_ms);
  }
  if (quickest_ms != kAfterAll) hour_ms_ = std::max(hour_ms_, quickest_ms);
}

void Districts::add(const Visit& visit, std::int64_t window, bool met_somebody) {
  if (sensors_[visit.sensor].averaging_ms > hour_ms_) return;
  Record& record = records_[visit.sensor];
  const std::int64_t index = floor_divide((2 * window + 1) * window_ms(settings_) / 2, hour_ms_);
  if (index != record.open_index) close_hour(visit.sensor);
  record.open_index = index;
  record.open.push_back(visit);
  record.met = record.met || met_somebody;
}

void Districts::close_hour(std::uint32_t sensor) {
  Record& record = records_[sensor];
  if (record.open.empty()) return;
  ++record.hours_seen;
  if (keeps(sensor, record.open_index)) {
    record.hours.push_back({record.open_index, {pool(record.open, settings_.scale)}});
    if (++hours_ > settings_.max_visits / 2) thin();
  }
  record.hours_met += record.met ? 1 : 0;
  record.met = false;
  record.open.clear();
}

// All sensors draw the same lot for an hour, so that those who keep it still meet.
bool Districts::keeps(std::uint32_t sensor, std::int64_t hour) const {
  const double favour = sensors_[sensor].is_reference_for(settings_.name) ? reference_favour_ : 1;
  return lot(hour, 1) * static_cast<double>(records_[sensor].hours_seen) < favour * hours_each_;
}

void Districts::thin() {
  hours_each_ = std::min(hours_each_,
                         static_cast<double>(std::ranges::max(records_ | std::views::transform(&Record::hours_seen))));
  while (10 * hours_ > 4 * settings_.max_visits) {
    for (std::uint32_t sensor = 0; sensor < records_.size(); ++sensor) {
      hours_ -= std::erase_if(records_[sensor].hours, [&](const Hour& hour) { return !keeps(sensor, hour.index); });
    }
    if (10 * hours_ > 4 * settings_.max_visits) hours_each_ *= 0.8;
  }
}

// Returns the sites of the references. A bike that rests for a weekend is no fixed sensor, and gets none.
std::vector<std::uint32_t> Districts::assign_sites(Meetings& meetings) {
  std::vector<std::uint32_t> stations;
  const std::vector<std::uint32_t> by_name = order_by_name(sensors_);
  for (const std::uint32_t sensor : by_name) close_hour(sensor);
  for (const std::uint32_t sensor : by_name) {
    Record& record = records_[sensor];
    if (4 * meetings.reports[sensor].still_days < 3 * meetings.reports[sensor].days - 1) record.hours.clear();
    const std::size_t first_site = meetings.sites.size();
    for (Hour& hour : record.hours) {
      const Position position = hour.attendance.visit.position;
      std::size_t site = first_site;
      while (site < meetings.sites.size() && distance_m(meetings.sites[site].position, position) > kSameSiteM) ++site;
      if (site == meetings.sites.size()) {
        meetings.sites.push_back({position});
        if (sensors_[sensor].is_reference_for(settings_.name)) stations.push_back(site);
      }
      hour.attendance.site = site;
    }
  }
  return stations;
}

void Districts::add_meetings_to(Meetings& meetings) {
  const std::vector<std::uint32_t> stations = assign_sites(meetings);
  if (stations.empty() || stations.size() == meetings.sites.size()) return;
  std::vector<Site>& sites = meetings.sites;
  const auto apart_m = [&](std::uint32_t a, std::uint32_t b) {
    return distance_m(sites[a].position, sites[b].position);
  };

  // A district is named after its first station, and holds the stations whose reach overlaps that one's.
  std::vector<std::uint32_t> district(sites.size(), Attendance::kNoSite);
  for (const std::uint32_t first : stations) {
    if (district[first] != Attendance::kNoSite) continue;
    for (const std::uint32_t other : stations) {
      if (district[other] == Attendance::kNoSite && apart_m(first, other) <= 2 * settings_.reach_m)
        district[other] = first;
    }
  }
  for (std::uint32_t site = 0; site < sites.size(); ++site) {
    const std::uint32_t nearest =
        std::ranges::min(stations, {}, [&](std::uint32_t station) { return apart_m(site, station); });
    sites[site].station_m = apart_m(site, nearest);
    if (sites[site].station_m > settings_.reach_m) continue;
    sites[site].district = district[site] = district[nearest];
    sites[site].stations =
        std::ranges::count(stations, district[site], [&](std::uint32_t station) { return district[station]; });
  }

  std::vector<bool> is_reference;
  for (const Sensor& sensor : sensors_) is_reference.push_back(sensor.is_reference_for(settings_.name));
  const Links links = direct_links(meetings, is_reference);
  std::map<std::uint32_t, std::vector<const Hour*>> hours_by_district;
  std::vector<bool> needed(sites.size());
  for (const std::uint32_t sensor : order_by_name(sensors_)) {
    const Record& record = records_[sensor];
    const bool needy = !is_reference[sensor] && (!links.hops[sensor] || 2 * record.hours_met < record.hours_seen);
    for (const Hour& hour : record.hours) {
      const std::uint32_t name = district[hour.attendance.site];
      if (name == Attendance::kNoSite) continue;
      hours_by_district[name].push_back(&hour);
      if (needy) needed[name] = true;
    }
  }
  for (auto& [name, hours] : hours_by_district) {
    if (needed[name]) add_district(hours, meetings);
  }
}

void Districts::add_district(std::vector<const Hour*>& hours, Meetings& meetings) const {
  std::ranges::stable_sort(hours, {}, &Hour::index);
  const auto is_station = [&](const Hour* hour) {
    return sensors_[hour->attendance.visit.sensor].is_reference_for(settings_.name);
  };
  std::map<std::uint32_t, std::array<std::vector<double>, 24>> differences;
  for_each_run(hours, std::mem_fn(&Hour::index), [&](std::span<const Hour*> present) {
    Moments stations;
    for (const Hour* hour : present) stations.add(hour->attendance.visit.mean, 0, is_station(hour) ? 1 : 0);
    for (const Hour* hour : present) {
      if (!is_station(hour) || stations.weight() < 2) continue;
      differences[hour->attendance.site][clock_hour(hour->index * hour_ms_)].push_back(hour->attendance.visit.mean -
                                                                                       stations.mean_x());
    }
  });
  std::vector<Profile> profiles;
  profiles.reserve(differences.size());
  for (const auto& station : differences) profiles.push_back(daily_profile(station.second));
  const Profile cycle = shared_shape(profiles);

  for_each_run(hours, std::mem_fn(&Hour::index), [&](std::span<const Hour*> present) {
    for (const Hour* hour : present) {
      meetings.attendances.push_back(hour->attendance);
      meetings.attendances.back().cycle = static_cast<float>(cycle[clock_hour(hour->index * hour_ms_)]);
    }
    meetings.close(MeetingKind::kDistrict);
  });
}

}  // namespace crowdcal
