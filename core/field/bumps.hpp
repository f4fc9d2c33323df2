#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/data/basics.hpp"

namespace crowdcal {

// The built-in dictionary: a constant, and Gaussian bumps at three scales over an area.
class Bumps {
 public:
  // The area is the box around `visited`, less any strays far from the rest.
  Bumps(std::span<const Position> visited, double cell_m);

  std::size_t size() const { return 1 + bumps_.size(); }
  void append_values(Position position, std::vector<double>& values) const;
  // Points over the area: at least one in each cell, unless there would be more than about `most`.
  std::vector<Position> lattice(std::size_t most) const;

 private:
  struct Bump {
    double east_m = 0;
    double north_m = 0;
    double width_m = 0;
  };

  double east_of(Position position) const;
  double north_of(Position position) const;

  double cell_m_;
  Position origin_;
  Range east_m_{0, 0};
  Range north_m_{0, 0};
  std::vector<Bump> bumps_;
};

}  // namespace crowdcal
