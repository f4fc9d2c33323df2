#pragma once

#include <vector>

#include "core/acoustic/model.hpp"

namespace crowdcal::acoustic {

struct Effort {
  int max_iterations = 0;
  double tolerance = 0;  // Converged once old_cost - new_cost <= tolerance * old_cost / entries.
};
inline constexpr Effort kCoarse{12, 1};
inline constexpr Effort kRough{12, 0.3};
inline constexpr Effort kFair{30, 0.05};
inline constexpr Effort kThorough{100, 0.003};

// Levenberg-Marquardt on all microphones and sources. Returns the cost.
double refine(const Problem& problem, Fit& fit, Effort effort);

// The noise's standard deviation from the median residual, which outliers hardly move.
double robust_noise(const Problem& problem, const Fit& fit);

// The noise's standard deviation from the residuals that are no outliers, and the degrees of freedom behind it.
struct Noise {
  double sd = 0;
  double redundancy = 0;
};
Noise inlier_noise(const Problem& problem, const Fit& fit);

// About the ratio of Student's 95% quantile to the normal one: the price of estimating noise from few residuals.
double student_factor(double redundancy);

// Lowers the weights of microphones that are clearly noisier than the rest.
void weigh_microphones(Problem& problem, const Fit& fit);

}  // namespace crowdcal::acoustic
