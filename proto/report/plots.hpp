#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/data/outcome.hpp"

namespace crowdcal {

// Figures as inline SVG, which needs no script and prints sharply.

struct ErrorCheck {
  std::string name;
  HeldOutError error;
};

// A pair of bars for each check.
std::string error_plot(std::span<const ErrorCheck> checks, std::string_view axis_name);

struct PlottedValue {
  double value = 0;
  double sd = kMissing;
};

// The estimates in rising order, each with its 95% interval, around a line at `ideal`.
std::string estimate_plot(std::vector<PlottedValue> estimates, double ideal, std::string_view axis_name);

}  // namespace crowdcal
