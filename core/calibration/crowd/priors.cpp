#include "core/calibration/crowd/priors.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

// Student's t with four degrees of freedom, so that one odd sensor is neither dragged to the rest nor widens them.
double tail_weight(double z) { return 5 / (4 + z * z); }

}  // namespace

Priors::Family Priors::add_family(double guess_sd, double confidence) {
  families_.push_back({guess_sd, confidence, guess_sd});
  return families_.size() - 1;
}

void Priors::add(Problem& problem, Family family, std::vector<Problem::Term> terms, double target, double scale) {
  problem.penalties.push_back({std::move(terms), target, 1 / square(scale * sd(family))});
  members_.push_back({family, scale});
}

// Fellner and Schall's update: a family's variance is its squared deviations over the share of them that the data,
// and not the penalty itself, has decided.
double Priors::learn(Problem& problem, const std::vector<double>& parameters, const BlockDiagonal& covariance) {
  std::vector<double> squares(families_.size());
  std::vector<double> decided(families_.size());
  std::vector<double> deviations(members_.size());
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const Problem::Penalty& penalty = problem.penalties[index];
    const auto [family, scale] = members_[index];
    deviations[index] = deviation(penalty, parameters) / scale;
    squares[family] += tail_weight(deviations[index] / sd(family)) * square(deviations[index]);
    decided[family] += std::max(0.0, 1 - penalty.weight * covariance.between(penalty.terms, penalty.terms));
  }
  double fixed = 0;
  for (Family family = 0; family < families_.size(); ++family) {
    Spread& spread = families_[family];
    if (std::isinf(spread.confidence)) continue;
    fixed += decided[family];
    spread.sd = std::sqrt((squares[family] + spread.confidence * square(spread.guess_sd)) /
                          (decided[family] + spread.confidence));
  }
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const auto [family, scale] = members_[index];
    if (std::isinf(families_[family].confidence)) continue;
    problem.penalties[index].weight =
        std::min(1.0, tail_weight(deviations[index] / sd(family))) / square(scale * sd(family));
  }
  return fixed;
}

}  // namespace crowdcal::crowd
