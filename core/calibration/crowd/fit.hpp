#pragma once

#include <span>
#include <vector>

#include "core/calibration/crowd/noise.hpp"

namespace crowdcal::crowd {

// One fit of the model to a network: the parameters, and with them the noise and the priors' spreads.
class Fit {
 public:
  // Goes no further than the start, where the comparisons are rough but complete.
  Fit(const Campaign& campaign, std::span<const Findings> findings);
  Fit(const Fit&) = delete;
  Fit& operator=(const Fit&) = delete;

  void converge();

  const Network& network() const { return network_; }
  const Model& model() const { return model_; }
  const Noise& noise() const { return noise_; }
  const std::vector<Comparison>& comparisons() const { return noise_.comparisons(); }
  const std::vector<double>& parameters() const { return parameters_; }
  const Evaluation& at() const { return at_; }
  const std::vector<double>& independence() const { return independence_; }
  // Of the levels, robustly.
  double spread() const { return spread_; }
  // Whether conjugate gradients proved too slow for this network.
  bool needs_factor() const { return needs_factor_; }

 private:
  void reweigh();

  const Campaign& campaign_;
  Network network_;
  Model model_;
  std::vector<double> parameters_;
  Evaluation at_;
  Noise noise_;
  std::vector<double> independence_;
  double spread_ = 1;
  bool needs_factor_ = false;
};

}  // namespace crowdcal::crowd
