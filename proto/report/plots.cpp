#include "proto/report/plots.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/report/html.hpp"

namespace crowdcal {
namespace {

// Maps a range of values, widened to round numbers, onto a stretch of the picture.
class Axis {
 public:
  Axis(Range values, double from, double to) : from_(from), to_(to) {
    const double rough = (values.high > values.low ? values.high - values.low : 1) / 5;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step_ = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    first_ = std::floor(values.low / step_);
    steps_ = std::fmin(10, std::fmax(1, std::ceil(values.high / step_) - first_));
  }

  double at(double value) const { return std::lerp(from_, to_, std::clamp((value / step_ - first_) / steps_, 0., 1.)); }

  // `pattern` takes each tick's place and value.
  std::string ticks(std::string_view pattern) const {
    std::string out;
    for (int tick = 0; tick <= steps_; ++tick) {
      const double value = (first_ + tick) * step_;
      out += fmt::format(fmt::runtime(pattern), at(value), value);
    }
    return out;
  }

 private:
  double from_;
  double to_;
  double step_;
  double first_;
  double steps_;
};

std::string picture(int width, double height, std::string_view name, std::string_view content) {
  return fmt::format("<svg viewBox='0 0 {} {:.0f}' role=img aria-label='{}'>{}</svg>\n", width, height,
                     html::escaped(name), content);
}

}  // namespace

std::string error_plot(std::span<const ErrorCheck> checks, std::string_view axis_name) {
  constexpr double kRowHeight = 58;
  double largest = 0;
  for (const ErrorCheck& check : checks) {
    largest = std::fmax(largest, std::fmax(check.error.rmse_before, check.error.rmse_after));
  }
  const Axis axis({0, largest}, 8, 330);
  const double bottom = kRowHeight * static_cast<double>(checks.size());
  std::string out = fmt::format("<g transform='translate(0 {})'><path class=ideal d='M8 0H330'/>", bottom);
  out += axis.ticks("<path class=ideal d='M{0:.1f} 0v4'/><text class=middle x={0:.1f} y=18>{1:g}</text>");
  out += fmt::format("<text class=middle x=169 y=36>{}</text></g>", html::escaped(axis_name));
  double top = 0;
  const auto add_bar = [&](std::string_view kind, double value, double y) {
    out += fmt::format("<path class={0} d='M8 {1}H{2:.1f}v13H8z'/><text x={3:.1f} y={4}>{5} {0}</text>", kind, y,
                       axis.at(value), axis.at(value) + 6, y + 11, html::figure(value));
  };
  for (const ErrorCheck& check : checks) {
    out += fmt::format("<text class=name x=8 y={}>{}</text>", top + 13, html::escaped(check.name));
    add_bar("raw", check.error.rmse_before, top + 19);
    add_bar("calibrated", check.error.rmse_after, top + 34);
    top += kRowHeight;
  }
  return picture(430, bottom + 42, axis_name, out);
}

std::string estimate_plot(std::vector<PlottedValue> estimates, double ideal, std::string_view axis_name) {
  std::ranges::sort(estimates, {}, &PlottedValue::value);
  Range values{ideal, ideal};
  for (const auto [value, sd] : estimates) {
    const double interval = sd > 0 ? 1.96 * sd : 0;
    values = {std::min(values.low, value - interval), std::max(values.high, value + interval)};
  }
  const Axis axis(values, 190, 10);
  std::string out =
      axis.ticks("<path class=grid d='M56 {0:.1f}H325'/><text class=end x=50 y={0:.1f} dy=4>{1:g}</text>");
  std::string bars;
  std::string dots;
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const auto [value, sd] = estimates[index];
    const double x = 56 + 269 * (static_cast<double>(index) + 0.5) / static_cast<double>(estimates.size());
    if (sd > 0) bars += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, axis.at(value - 1.96 * sd), axis.at(value + 1.96 * sd));
    dots += fmt::format("M{:.1f} {:.1f}h0", x, axis.at(value));
  }
  out += fmt::format(
      "<path class=ideal d='M56 {:.1f}H325'/><path class=interval d='{}'/><path class=dots d='{}'/>"
      "<text class=middle transform='rotate(-90)' x=-100 y=12>{}</text>"
      "<text class=middle x=190 y=210>Sensors, in rising order</text>",
      axis.at(ideal), bars, dots, html::escaped(axis_name));
  return picture(330, 216, axis_name, out);
}

}  // namespace crowdcal
