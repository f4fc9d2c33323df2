#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/calibration/crowd/priors.hpp"
#include "core/calibration/crowd/start.hpp"

namespace crowdcal::crowd {

// Which nodes of the engine's problem stand for what, and the priors over them.
//
// An instrument's block holds its knots in time, its own deviation from each covariate curve, and for each site where
// it stood, how that place differs from its district: always, and with the daily cycle. A model's block holds its
// population's mean and mean drift, and its covariate curves.
struct Model {
  static constexpr std::size_t kTermsOfASite = 2;

  struct Curve {
    std::size_t covariate = 0;  // An index into the settings.
    bool is_humid = false;
    std::vector<double> knots;
    std::size_t usual = 0;   // The knot at which the covariate has no effect.
    std::uint32_t node = 0;  // Of the first knot. The node for a missing value follows the last.

    // How strongly an instrument's own deviation acts at a knot, or between two.
    double lever(double knot) const { return (knot - static_cast<double>(usual)) / 3; }
  };

  struct Population {
    std::uint32_t node = 0;  // The mean. Next come the mean drift, and how offsets lean on gains.
    Priors::Family offsets = 0;
    Priors::Family gains = 0;
    std::vector<Curve> curves;
  };

  struct Nodes {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::vector<double> knots_ms;  // One for a steady instrument; none for a reference, or without observations.
    std::vector<std::uint32_t> sites;
    std::size_t offset_penalty = 0;

    std::uint32_t latest() const { return first + knots_ms.size() - 1; }
    std::uint32_t deviation(std::size_t curve) const { return first + knots_ms.size() + curve; }
  };

  Model(const Campaign& campaign, const Network& network);
  // The same model of only those cells.
  Model(const Model& whole, std::span<const std::uint32_t> cells);

  // Names the changes that the levels absorb: a shift and a stretch of everybody, which may vary with time if they
  // drift.
  void find_slow_directions(const Network& network, std::span<const double> parameters);

  // Lets the population's offsets lean on the gains that the fit has reached. Otherwise the prior would prefer
  // whichever zero of the levels makes the two uncorrelated, and a large crowd would pull away from its references.
  void follow_gains(const Network& network, std::span<const double> parameters);

  // The level that the observation gives by its instrument's calibration alone, whatever its site adds.
  double corrected(const Network& network, std::uint32_t observation, std::span<const double> parameters) const;

  Start start;
  Problem problem;
  Priors priors;
  std::vector<Population> populations;
  std::vector<Nodes> instruments;
};

}  // namespace crowdcal::crowd
