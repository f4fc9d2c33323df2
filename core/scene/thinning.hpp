#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/scene/meetings.hpp"
#include "core/support/groups.hpp"
#include "core/support/random.hpp"

namespace crowdcal {

// A number in [0, 1) that looks random, but is the same in every run. Each `draw` gives other numbers.
inline double lot(std::int64_t time, std::uint64_t draw) {
  return Random(static_cast<std::uint64_t>(time) + scramble(draw)).uniform();
}

// How many times more of its meetings a reference keeps than a sensor. All ties run through the references, but
// together they must not crowd out the rest.
double reference_favour(std::span<const Sensor> sensors, const QuantitySettings& settings);

// Parties that a sample this many times thinner would not join are held together by few meetings. Those all stay.
inline constexpr double kBridgeMargin = 8;

// Keeps a campaign's meetings within `max_visits`, so that a run's memory and its fit do not grow with the years.
// A meeting's price is its lot, times the meetings that its least busy member has had, and the cheapest stay. So every
// sensor keeps about as many, spread evenly over its life, and one with few keeps them all. Values play no part.
class Thinning {
 public:
  Thinning(std::span<const Sensor> sensors, const QuantitySettings& settings);

  // Looks at the meetings that were added since the last call. It lets them pass the limit a little, unless `is_last`.
  void sift(Meetings& meetings, bool is_last = false);

 private:
  double price_of(const Meetings& meetings, std::size_t meeting) const;
  void lower_price(const Meetings& meetings);
  void drop_dear(Meetings& meetings, std::size_t first);

  std::size_t most_visits_;
  std::size_t next_check_;
  std::vector<double> step_;  // For each sensor, what a meeting adds to `busy_`.
  std::vector<double> busy_;
  double highest_price_ = kInfinity;
  Groups well_joined_;
  std::size_t sifted_ = 0;
  std::size_t bridges_ = 0;  // Visits that stay despite their price.
};

}  // namespace crowdcal
