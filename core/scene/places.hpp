#pragma once

#include <bitset>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/scene/grid.hpp"

namespace crowdcal {

// The cells of one scene: discs centred on chosen points, so that no grid line parts a station from the sensor
// beside it, and the grid everywhere else.
class Places {
 public:
  using Id = std::uint64_t;

  explicit Places(const Grid& grid) : grid_(grid) {}

  // Centres a disc here, unless one already holds the position.
  void centre_on(Position position);
  // The nearest disc that holds the position, or else its grid cell.
  Id place_of(Position position) const { return place_of(position, grid_.key(position)); }
  Id place_of(Position position, Grid::Key key) const;
  Position centre(Id place) const;
  // Discs are numbered within their scene; any other place is a key of the grid.
  static bool is_disc(Id place) { return (place & kDisc) != 0; }

 private:
  static constexpr Id kDisc = Id{1} << 63;
  static constexpr std::size_t kHints = 4096;

  static std::size_t hint_of(Grid::Key key) { return (key + 67 * (key >> 32)) % kHints; }

  Grid grid_;
  std::vector<Position> centres_;
  std::bitset<kHints> may_have_disc_;  // By hint_of(). It spares most cells the search.
  std::unordered_multimap<Grid::Key, std::uint32_t> discs_over_;
};

}  // namespace crowdcal
