#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/calibration/crowd/excerpt.hpp"
#include "core/calibration/crowd/noise.hpp"
#include "core/calibration/engine/minimise.hpp"

namespace crowdcal::crowd {

// One fit of the model to a network: the parameters, and with them the noise and the priors' spreads.
class Fit {
 public:
  // Goes no further than the start, where the comparisons are rough but complete.
  Fit(const Campaign& campaign, std::span<const Findings> findings);
  Fit(const Fit&) = delete;
  Fit& operator=(const Fit&) = delete;

  // A large network is first fitted on an excerpt, which leaves few rounds to make over the whole.
  void converge();

  unsigned threads() const { return campaign_.options.threads; }
  const Network& network() const { return network_; }
  const Model& model() const { return model_; }
  const Noise& noise() const { return noise_; }
  const std::vector<Comparison>& comparisons() const { return noise_.comparisons(); }
  const std::vector<double>& parameters() const { return parameters_; }
  const Evaluation& at() const { return at_; }
  const std::vector<double>& independence() const { return independence_; }
  // The network and its problem, or for a large one an excerpt that stands in for them.
  const Network& outline() const { return excerpt_ ? excerpt_->network : network_; }
  Problem outline_problem() const { return excerpt_ ? excerpt_->stand_in_for(model_.problem) : model_.problem; }
  bool has_excerpt() const { return excerpt_.has_value(); }
  // For loops over one instrument's observations, which lie all over memory. `current` is one of them.
  void prefetch_after(const std::uint32_t& current, std::span<const std::uint32_t> observations) const {
    const std::uint32_t k =
        observations[std::min<std::size_t>(&current - observations.data() + 12, observations.size() - 1)];
    __builtin_prefetch(&comparisons()[k]);
    __builtin_prefetch(&network_.observations[k]);
    __builtin_prefetch(&network_.times_ms[k]);
  }
  // Of the levels, robustly.
  double spread() const { return spread_; }
  // Whether conjugate gradients proved too slow for this network.
  bool needs_factor() const { return needs_factor_; }

 private:
  struct Beginning;

  Fit(const Campaign& campaign, Beginning beginning);
  Fit(const Fit& whole, const Excerpt& excerpt);

  void begin();
  Minimum descend(int iterations, double tolerance, double step_tolerance);
  void learn_priors(const BlockDiagonal& covariance);
  double learn_weights(bool is_rough);
  void converge_alone(double leeway);
  void converge_from(const Fit& rehearsal);
  double settled() const;
  double rough() const;

  const Campaign& campaign_;
  Network network_;
  Model model_;
  std::vector<double> parameters_;
  Evaluation at_;
  Noise noise_;
  std::vector<double> independence_;
  std::vector<double> stays_;
  std::optional<Excerpt> excerpt_;
  double used_freedom_ = 0;  // By the parameters.
  double spread_ = 1;
  bool needs_factor_ = false;
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace crowdcal::crowd
