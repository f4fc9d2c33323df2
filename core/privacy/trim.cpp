#include "core/privacy/trim.hpp"

#include <algorithm>
#include <numbers>

#include "core/scene/grid.hpp"
#include "core/support/random.hpp"

namespace crowdcal {
namespace {

constexpr double kStopM = 100;      // Less headway than this in stop_ms is a stop, however the fix wanders.
constexpr double kSamePlaceM = 25;  // Places this close share one disc.
constexpr double kShortestDegreeM = 110'000;

bool is_within(Position a, Position b, double metres) {
  return std::abs(a.lat - b.lat) * kShortestDegreeM <= metres && distance_m(a, b) <= metres;
}

Position position_of(const Series& day, std::size_t row) { return {day.lat[row], day.lon[row]}; }

// The ends of the day count as the ends of a ride, so that no other day needs to be known.
std::vector<Position> private_places(const Series& day, const std::vector<std::size_t>& rows, std::int64_t stop_ms) {
  const auto time = [&](std::size_t index) { return day.time_ms[rows[index]]; };
  std::vector<Position> places;
  std::size_t later = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Position here = position_of(day, rows[index]);
    while (later < rows.size() && time(later) < time(index) + stop_ms) ++later;
    const bool begins = index == 0 || time(index) - time(index - 1) >= stop_ms;
    const bool ends = index + 1 == rows.size() || later == index + 1;
    const bool stops = later < rows.size() && is_within(here, position_of(day, rows[later]), kStopM);
    if (!begins && !ends && !stops) continue;
    const auto is_here = [&](Position place) { return is_within(here, place, kSamePlaceM); };
    if (std::none_of(places.rbegin(), places.rend(), is_here)) places.push_back(here);
  }
  return places;
}

}  // namespace

std::vector<std::size_t> rows_in_transit(const Series& day, const PublicRules& rules, std::uint64_t secret) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < day.size(); ++row) {
    if (position_of(day, row).is_fix()) rows.push_back(row);
  }

  Random random(secret);
  const double shift_m = (rules.trim_m - kSamePlaceM) * std::sqrt(random.uniform());
  const double angle = random.uniform(0, 2 * std::numbers::pi);
  for (const Position place : private_places(day, rows, rules.stop_ms)) {
    const Position centre = displaced(place, shift_m * std::cos(angle), shift_m * std::sin(angle));
    std::erase_if(rows, [&](std::size_t row) { return is_within(position_of(day, row), centre, 2 * rules.trim_m); });
  }
  return rows;
}

}  // namespace crowdcal
