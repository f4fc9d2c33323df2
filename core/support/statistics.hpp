#pragma once

#include <span>
#include <vector>

namespace crowdcal {

constexpr double square(double value) { return value * value; }

// Interpolated between order statistics; NaN if there are no values. It reorders them.
double quantile(std::span<double> values, double share);
inline double median(std::vector<double> values) { return quantile(values, 0.5); }

// value(0) to value(count - 1), thinned to about ten thousand, which is all that a quantile needs.
template <class Value>
std::vector<double> sample_of(std::size_t count, Value value) {
  std::vector<double> sample;
  for (std::size_t index = 0; index < count; index += 1 + 2 * (count / 20'000)) sample.push_back(value(index));
  return sample;
}

// A standard deviation that a few wild values do not move.
double robust_sd(std::vector<double> values);

// Spearman's correlation; 0 if either side is constant.
double rank_correlation(std::span<const double> x, std::span<const double> y);

// Weighted means, variances and covariance of pairs, by Welford's updates.
class Moments {
 public:
  void add(double x, double y, double weight = 1) {
    if (weight <= 0) return;
    weight_ += weight;
    const double dx = x - mean_x_;
    const double dy = y - mean_y_;
    mean_x_ += dx * (weight / weight_);
    mean_y_ += dy * (weight / weight_);
    xx_ += weight * dx * (x - mean_x_);
    xy_ += weight * dx * (y - mean_y_);
    yy_ += weight * dy * (y - mean_y_);
  }

  void operator+=(const Moments& other) {
    add(other.mean_x_, other.mean_y_, other.weight_);
    xx_ += other.xx_;
    xy_ += other.xy_;
    yy_ += other.yy_;
  }

  double weight() const { return weight_; }
  double mean_x() const { return mean_x_; }
  double mean_y() const { return mean_y_; }
  // Weighted sums of products about the means.
  double xx() const { return xx_; }
  double xy() const { return xy_; }
  double yy() const { return yy_; }
  // Of y on x; flat if x is constant.
  double slope() const { return xx_ > 0 ? xy_ / xx_ : 0; }
  double intercept() const { return mean_y_ - slope() * mean_x_; }
  double unexplained() const { return yy_ - slope() * xy_; }

 private:
  double weight_ = 0;
  double mean_x_ = 0;
  double mean_y_ = 0;
  double xx_ = 0;
  double xy_ = 0;
  double yy_ = 0;
};

}  // namespace crowdcal
