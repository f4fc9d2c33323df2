#pragma once

#include <cmath>

#include "core/data/settings.hpp"

namespace crowdcal {

// The mean of the values that are not missing, by energy if they are decibels. It is missing if there are none.
class Mean {
 public:
  explicit Mean(Scale scale) : by_energy_(scale == Scale::kDecibel) {}

  void add(double value) {
    if (std::isnan(value)) return;
    sum_ += by_energy_ ? std::pow(10, value / 10) : value;
    ++count_;
  }

  double get() const {
    if (count_ == 0) return kMissing;
    return by_energy_ ? 10 * std::log10(sum_ / count_) : sum_ / count_;
  }

 private:
  double sum_ = 0;
  int count_ = 0;
  bool by_energy_;
};

}  // namespace crowdcal
