#include "core/calibration/crowd/fit.hpp"

#include <algorithm>

#include "core/calibration/crowd/independence.hpp"
#include "core/calibration/engine/minimise.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

Evaluation evaluate_evenly(Problem& problem, std::span<const double> parameters) {
  std::ranges::fill(problem.weights, 1);
  return evaluate(problem, parameters);
}

}  // namespace

Fit::Fit(const Campaign& campaign, std::span<const Findings> findings)
    : campaign_(campaign),
      network_(build_network(campaign, findings)),
      model_(campaign, network_),
      parameters_(model_.problem.parameters()),
      at_(evaluate_evenly(model_.problem, parameters_)),
      noise_(network_, model_, at_, campaign.options.threads),
      independence_(network_.cells(), 1) {
  reweigh();
  if (network_.cells() > 0) spread_ = robust_sd(at_.levels);
}

// Residuals are weighed in raw units, with the gains of the last round, so that shrinking every gain earns nothing.
void Fit::reweigh() {
  noise_.compare(at_, model_.problem);
  for (std::size_t k = 0; k < network_.observations.size(); ++k) {
    const Comparison& comparison = comparisons()[k];
    model_.problem.weights[k] = independence_[network_.observations[k].cell] * comparison.emphasis /
                                (comparison.own_variance * square(at_.gains[k]));
  }
}

void Fit::converge() {
  constexpr int kRoughRounds = 2;
  constexpr double kMeans = 2;  // The population's, which no learned prior counts.
  constexpr int kLeastRounds = 5;
  constexpr int kMostRounds = 30;
  if (network_.cells() == 0) return;
  // The cost is a chi-square, so a change of this much moves each parameter by about a twentieth of its error bar.
  const double settled = 0.0025 * static_cast<double>(parameters_.size());
  // The more observations there are, the better one step does, and the more a second costs.
  const double rough = settled * static_cast<double>(network_.observations.size()) / 100;
  const auto descend = [&](int iterations, double tolerance, double step_tolerance) {
    Minimum minimum = minimise(model_.problem, parameters_,
                               {.max_iterations = iterations,
                                .absolute_tolerance = tolerance,
                                .step_tolerance = step_tolerance,
                                .factorise = needs_factor_,
                                .threads = campaign_.options.threads},
                               campaign_.options.stop);
    at_ = std::move(minimum.at);
    needs_factor_ = minimum.factorised;
    return minimum;
  };
  std::vector<double> stays;
  for (int round = 0; round < kMostRounds; ++round) {
    const Minimum minimum = round == 0 ? descend(20, rough / 10, 1e-3) : descend(4, rough, 0.03);
    if (!minimum.block_inverse) return;  // Asked to stop.
    if (round == kRoughRounds) noise_.reject_outliers();
    const double fixed = model_.priors.learn(model_.problem, parameters_, *minimum.block_inverse);
    model_.follow_gains(network_, parameters_);
    noise_.compare(at_, model_.problem);
    const double noise_change = noise_.learn(at_, fixed + kMeans);
    if (round == kRoughRounds) stays = credit_stays(campaign_, network_, comparisons());
    if (round >= kRoughRounds) independence_ = discount_shared_errors(campaign_, network_, comparisons(), stays);
    reweigh();
    if (round + 1 >= kLeastRounds && minimum.decrease < 4 * settled && noise_change < 0.05) break;
  }
  descend(20, settled, 0.01);
  spread_ = robust_sd(at_.levels);
  noise_.compare(at_, model_.problem);
}

}  // namespace crowdcal::crowd
