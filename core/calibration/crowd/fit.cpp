#include "core/calibration/crowd/fit.hpp"

#include <algorithm>

#include "core/calibration/crowd/independence.hpp"
#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

constexpr int kMostRounds = 30;
constexpr double kSettledNoise = 0.05;
constexpr double kLeeway = 5;  // For a large network, whose every round is dear and gains much.

double spread_of(const std::vector<double>& levels) {
  return robust_sd(sample_of(levels.size(), [&](std::size_t cell) { return levels[cell]; }));
}

}  // namespace

// The first touch of fresh memory is slow, so the largest arrays get theirs while the network is built.
struct Fit::Beginning {
  Beginning(const Campaign& campaign, std::span<const Findings> findings) {
    const std::size_t most = campaign.meetings.attendances.size();
    side_by_side(campaign.options.threads, {[&] { network = build_network(campaign, findings); },
                                            [&] {
                                              comparisons.resize(most);
                                              at.offsets.resize(most);
                                              at.gains.resize(most);
                                            }});
  }

  Network network;
  Evaluation at;
  std::vector<Comparison> comparisons;
};

Fit::Fit(const Campaign& campaign, std::span<const Findings> findings) : Fit(campaign, Beginning(campaign, findings)) {}

Fit::Fit(const Campaign& campaign, Beginning beginning)
    : campaign_(campaign),
      network_(std::move(beginning.network)),
      model_(campaign, network_),
      parameters_(model_.problem.parameters()),
      at_(evaluate(model_.problem, parameters_, campaign.options.threads, std::move(beginning.at))),
      noise_(network_, model_, at_, campaign.options.threads, std::move(beginning.comparisons)) {
  begin();
}

Fit::Fit(const Fit& whole, const Excerpt& excerpt)
    : campaign_(whole.campaign_),
      network_(excerpt.network),
      model_(whole.model_, excerpt.cells),
      parameters_(whole.parameters_),
      at_(evaluate(model_.problem, parameters_, campaign_.options.threads)),
      noise_(network_, model_, at_, campaign_.options.threads) {
  begin();
}

void Fit::begin() {
  independence_.assign(network_.cells(), 1);
  noise_.reweigh(at_, independence_, model_.problem);
  if (network_.cells() > 0) spread_ = spread_of(at_.levels);
}

// The cost is a chi-square, so a change of this much moves each parameter by about a twentieth of its error bar.
double Fit::settled() const { return 0.0025 * static_cast<double>(parameters_.size()); }

Minimum Fit::descend(int iterations, double tolerance, double step_tolerance) {
  model_.find_slow_directions(network_, parameters_);
  Minimum minimum = minimise(model_.problem, parameters_,
                             {.max_iterations = iterations,
                              .absolute_tolerance = tolerance,
                              .step_tolerance = step_tolerance,
                              .factorise = needs_factor_,
                              .threads = campaign_.options.threads,
                              .pattern = pattern_},
                             campaign_.options.stop, std::move(at_));
  at_ = std::move(minimum.at);
  needs_factor_ = minimum.factorised;
  pattern_ = minimum.pattern;
  return minimum;
}

void Fit::learn_priors(const BlockDiagonal& covariance) {
  constexpr double kMeans = 2;  // The population's, which no learned prior counts.
  used_freedom_ = model_.priors.learn(model_.problem, parameters_, covariance) + kMeans;
  model_.follow_gains(network_, parameters_);
}

// Returns how far the typical variance moved.
double Fit::learn_weights(bool is_rough) {
  noise_.compare(at_, model_.problem);
  const double change = noise_.learn(at_, used_freedom_);
  if (!is_rough) {
    if (stays_.empty()) stays_ = credit_stays(network_, comparisons());
    independence_ = discount_shared_errors(network_, comparisons(), stays_, campaign_.options.threads);
  }
  noise_.reweigh(at_, independence_, model_.problem);
  return change;
}

void Fit::converge() {
  if (network_.cells() == 0) return;
  excerpt_ = excerpt_of(network_, model_, campaign_.options.threads);
  if (excerpt_) {
    Fit rehearsal(*this, *excerpt_);
    rehearsal.converge_alone(kLeeway);
    converge_from(rehearsal);
  } else {
    converge_alone(1);
    descend(20, settled(), 0.01);
  }
  spread_ = spread_of(at_.levels);
  noise_.compare(at_, model_.problem);
}

// The more observations there are, the better one step does, and the more a second costs.
double Fit::rough() const { return settled() * static_cast<double>(network_.observations.size()) / 100; }

void Fit::converge_alone(double leeway) {
  constexpr int kRoughRounds = 2;
  const int least_rounds = leeway > 1 ? 4 : 5;
  for (int round = 0; round < kMostRounds; ++round) {
    const Minimum minimum = round == 0 ? descend(20, leeway * rough() / 10, leeway * 1e-3) : descend(4, rough(), 0.03);
    if (!minimum.block_inverse) return;  // Asked to stop.
    if (round == kRoughRounds) noise_.reject_outliers();
    learn_priors(*minimum.block_inverse);
    const double noise_change = learn_weights(round < kRoughRounds);
    if (round + 1 >= least_rounds && minimum.decrease < 4 * leeway * settled() && noise_change < leeway * kSettledNoise)
      return;
  }
}

// Each round lowers the cost by a steady share of what the one before did, which tells what is left to gain.
void Fit::converge_from(const Fit& rehearsal) {
  parameters_ = rehearsal.parameters_;
  model_.priors = rehearsal.model_.priors;
  model_.problem.penalties = rehearsal.model_.problem.penalties;
  noise_.adopt(rehearsal.noise_);
  needs_factor_ = rehearsal.needs_factor_;
  at_ = evaluate(model_.problem, parameters_, campaign_.options.threads, std::move(at_));
  double last_decrease = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    const double noise_change = learn_weights(false);
    const Minimum minimum = descend(4, rough(), 0.03);
    if (!minimum.block_inverse) return;  // Asked to stop.
    const double next_decrease = minimum.decrease * std::min(minimum.decrease / last_decrease, 1.0);
    if (!(next_decrease > 4 * kLeeway * settled()) && noise_change < kLeeway * kSettledNoise) return;
    last_decrease = minimum.decrease;
    learn_priors(*minimum.block_inverse);
  }
}

}  // namespace crowdcal::crowd
