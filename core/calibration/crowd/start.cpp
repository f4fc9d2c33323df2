#include "core/calibration/crowd/start.hpp"

#include <algorithm>

#include "core/support/even_choice.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

struct Spread {
  double middle = 0;
  double sd = 0;  // 0 where the values cannot tell.
};

Spread spread_of(const std::vector<double>& values, std::size_t least) {
  if (values.empty()) return {};
  const std::vector<double> sample = sample_of(values.size(), [&](std::size_t index) { return values[index]; });
  const double middle = median(sample);
  const double sd = values.size() < least ? 0 : robust_sd(sample);
  return {middle, sd > 1e-9 * std::abs(middle) ? sd : 0};
}

// Gains turn about zero, as dust sensors' do, unless the values lie far from it, as pressures do.
Line frame_for(Spread level) {
  const double unit = level.sd > 0 ? level.sd : (level.middle != 0 ? std::abs(level.middle) : 1);
  return {std::abs(level.middle) > 5 * unit ? level.middle : 0, unit};
}

}  // namespace

Line datasheet_line(const QuantitySettings& settings) { return prior_calibration("", false, settings).latest(); }

Start find_start(const Network& network, const QuantitySettings& settings) {
  constexpr std::size_t kLeastForOwnSpread = 12;
  const std::size_t most_each = 40 + 40'000 / (network.instruments.size() + 1);
  std::vector<std::vector<double>> by_instrument(network.instruments.size());
  std::vector<std::vector<double>> by_model(network.models);
  std::vector<double> of_references;
  std::vector<double> of_sensors;
  std::vector<double> beside_references;
  for (std::size_t index = 0; index < by_instrument.size(); ++index) {
    const Instrument& instrument = network.instruments[index];
    // A limited, even choice from each, so that no sensor sets the start by sheer volume.
    for (const std::uint32_t k :
         even_choice(std::span(instrument.observations), instrument.is_reference ? 10 * most_each : most_each)) {
      const double raw = network.observations[k].visit().calm_mean;
      by_instrument[index].push_back(raw);
      (instrument.is_reference ? of_references : by_model[instrument.model]).push_back(raw);
      if (!instrument.is_reference) {
        of_sensors.push_back(raw);
        continue;
      }
      network.for_each_peer(k, [&](std::uint32_t other) {
        const Observation& peer = network.observations[other];
        if (!network.instruments[peer.instrument].is_reference) beside_references.push_back(peer.visit().calm_mean);
      });
    }
  }
  const Line datasheet = datasheet_line(settings);
  Spread level = spread_of(of_references, 2);
  // A few meetings with references may happen to cover a small part of what the sensors saw.
  const Spread all = spread_of(of_sensors, 2);
  const Spread there = spread_of(beside_references, 2);
  if (of_references.size() < kLeastForOwnSpread && all.sd > 0 && there.sd > 0 && level.sd > 0) {
    const double gain = there.sd / level.sd;
    level = {level.middle + (all.middle - there.middle) / gain, all.sd / gain};
  }
  if (level.sd == 0) {
    level = {datasheet.to_true(all.middle), all.sd / datasheet.gain};
  }

  Start start{.frame = frame_for(level)};
  const auto line_through = [&](Spread raw, double fallback_gain) {
    const bool learn = raw.sd > 0 && level.sd > 0 && settings.response == Response::kLinear;
    const double gain = learn ? raw.sd : fallback_gain;
    return Line{raw.middle - gain * start.frame.to_true(level.middle), gain};
  };
  for (const std::vector<double>& values : by_model) {
    start.models.push_back(line_through(spread_of(values, 2), datasheet.gain * start.frame.gain));
  }
  for (std::size_t index = 0; index < network.instruments.size(); ++index) {
    const Instrument& instrument = network.instruments[index];
    const Line& typical = start.models[instrument.model];
    const std::vector<double>& values = by_instrument[index];
    start.instruments.push_back(instrument.is_reference ? start.frame
                                : values.size() < kLeastForOwnSpread
                                    ? typical
                                    : line_through(spread_of(values, 2), typical.gain));
  }
  return start;
}

}  // namespace crowdcal::crowd
