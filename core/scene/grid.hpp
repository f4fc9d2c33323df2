#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/data/basics.hpp"

namespace crowdcal {

// The great-circle distance.
double distance_m(Position a, Position b);

// Its square, several times quicker, for points that are close beside the way to a pole.
double short_distance_m2(Position a, Position b);

// The position so many metres east and north of `origin`, for steps that are short beside the way to a pole.
Position displaced(Position origin, double east_m, double north_m);

struct Box {
  Range lat;
  Range lon;

  Position centre() const { return {(lat.low + lat.high) / 2, (lon.low + lon.high) / 2}; }
};

// One fixed grid over the whole Earth. Each band of latitude is cut into as many columns as its length needs, so any
// two points of a cell are within `diameter_m` at every latitude, and no projection or origin has to be chosen.
class Grid {
 public:
  using Key = std::uint64_t;  // The band in the upper half, the column in the lower. The top bit is never set.

  explicit Grid(double diameter_m);

  double diameter_m() const { return diameter_m_; }
  // The lengths of the bands that were met last, since each costs a cosine.
  using Bands = std::array<std::pair<std::int64_t, std::int64_t>, 256>;

  Key key(Position position) const;
  Key key(Position position, Bands& recent) const;
  Box box(Key key) const;
  // Every cell that may hold a point within half a diameter of `position`.
  std::vector<Key> keys_around(Position position) const;

 private:
  std::int64_t band_of(double lat) const;
  std::int64_t columns_in(std::int64_t band) const;

  double diameter_m_;
  std::int64_t bands_;
  double side_degrees_;
};

}  // namespace crowdcal
