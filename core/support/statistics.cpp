#include "core/support/statistics.hpp"

#include <algorithm>
#include <numeric>

#include "core/data/basics.hpp"

namespace crowdcal {
namespace {

std::vector<double> ranks(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return values[index]; });
  std::vector<double> rank(values.size());
  for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
    last = first + 1;
    while (last < order.size() && values[order[last]] == values[order[first]]) ++last;
    for (std::size_t tied = first; tied < last; ++tied) rank[order[tied]] = static_cast<double>(first + last) / 2;
  }
  return rank;
}

}  // namespace

double quantile(std::span<double> values, double share) {
  if (values.empty()) return kMissing;
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  if (place == std::floor(place)) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

double robust_sd(std::vector<double> values) {
  constexpr double kNormalRange = 2.5631;  // From the 10th to the 90th percentile, in standard deviations.
  const double high = quantile(values, 0.9);
  return (high - quantile(values, 0.1)) / kNormalRange;
}

double rank_correlation(std::span<const double> x, std::span<const double> y) {
  const std::vector<double> x_ranks = ranks(x);
  const std::vector<double> y_ranks = ranks(y);
  Moments moments;
  for (std::size_t index = 0; index < x.size(); ++index) moments.add(x_ranks[index], y_ranks[index]);
  return moments.xx() * moments.yy() > 0 ? moments.xy() / std::sqrt(moments.xx() * moments.yy()) : 0;
}

}  // namespace crowdcal
