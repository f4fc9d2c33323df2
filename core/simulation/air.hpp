#pragma once

#include <vector>

#include "core/support/random.hpp"

namespace crowdcal {

// Metres east and north of a town's centre.
struct Spot {
  double east = 0;
  double north = 0;
};

// A smooth random signal of unit variance that forgets its past over about `memory_hours`.
class Wander {
 public:
  Wander(Random& random, double memory_hours);

  double at(double hours) const;

 private:
  struct Wave {
    double frequency;
    double phase;
  };

  std::vector<Wave> waves_;
};

// The air over a square town: regional weather, and busy junctions that follow the traffic.
class Air {
 public:
  Air(Random& random, double side_m, int days);

  // Times are hours since the first midnight.
  double pm25(Spot spot, double hours) const;
  double humidity(double hours) const;

 private:
  // A signal tabulated over the campaign, since waves are slow to sum for every reading.
  struct Table {
    std::vector<double> values;

    double at(double hours) const;
  };

  struct Junction {
    Spot spot;
    double radius_m;
    Table emission;
  };

  Table regional_;
  Table humidity_;
  std::vector<Junction> junctions_;
};

}  // namespace crowdcal
