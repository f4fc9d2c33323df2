#pragma once

#include <cstddef>
#include <vector>

#include "core/calibration/engine/block_diagonal.hpp"
#include "core/calibration/engine/problem.hpp"

namespace crowdcal::crowd {

// The penalties of a problem, in families whose common spread is learned from the fit.
class Priors {
 public:
  using Family = std::size_t;

  // The guess counts as `confidence` observations of the spread; with infinite confidence it stays.
  Family add_family(double guess_sd, double confidence);
  // `scale` widens this member's spread over its family's.
  void add(Problem& problem, Family family, std::vector<Problem::Term> terms, double target = 0, double scale = 1);

  double sd(Family family) const { return families_[family].sd; }
  Family family_of(std::size_t penalty) const { return members_[penalty].family; }

  // Re-estimates the spreads and sets the penalties' weights. Returns how many parameters the data has fixed.
  double learn(Problem& problem, const std::vector<double>& parameters, const BlockDiagonal& covariance);

 private:
  struct Spread {
    double guess_sd;
    double confidence;
    double sd;
  };

  struct Member {
    Family family;
    double scale;
  };

  std::vector<Spread> families_;
  std::vector<Member> members_;
};

}  // namespace crowdcal::crowd
