#include "core/calibration/crowd/changes.hpp"

#include <algorithm>
#include <optional>

#include "core/calibration/crowd/suspects.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// An instrument's residual over some hours. Residuals close in time are far from independent, and blocks much less so.
struct Block {
  std::size_t first = 0;  // Into the instrument's observations.
  std::size_t last = 0;
  double days = 0;
  double residual = 0;
  double weight = 0;
};

double scaled_residual(const Comparison& comparison) { return comparison.residual() / std::sqrt(comparison.shape); }

// Medians, since after a large jump every observation is an outlier to the fit.
std::vector<Block> blocks_of(const Fit& fit, const Instrument& instrument, std::int64_t length_ms) {
  const Network& network = fit.network();
  std::vector<Block> blocks;
  std::vector<double> residuals;
  for_each_run(
      instrument.observations, [&](std::uint32_t k) { return network.time_ms(k) / length_ms; },
      [&](std::span<const std::uint32_t> run) {
        residuals.clear();
        double count = 0;
        for (const std::uint32_t k : run) {
          residuals.push_back(scaled_residual(fit.comparisons()[k]));
          count += fit.independence()[network.observations[k].cell];
        }
        const auto first = static_cast<std::size_t>(run.data() - instrument.observations.data());

        blocks.push_back({first, first + run.size(), static_cast<double>(network.time_ms(run[run.size() / 2])) / kDayMs,
                          quantile(residuals, 0.5), count / (count + 5)});
      });
  return blocks;
}

Moments trend_of(std::span<const Block> blocks) {
  Moments trend;
  for (const Block& block : blocks) trend.add(block.days, block.residual, block.weight);
  return trend;
}

// Residuals this small, beside the levels' spread, change nobody's result however regular they are.
double negligible(const Fit& fit, const Moments& blocks) { return blocks.weight() * square(fit.spread() / 300); }

// The observation between the two blocks' outer ends at which the residual moves from one level to the other.
std::size_t exact_step(const Fit& fit, const Instrument& instrument, const Block& before, const Block& after,
                       double from, double to) {
  std::size_t best = before.first;
  double sum = 0;
  double least = 0;
  for (std::size_t index = before.first; index < after.last; ++index) {
    const double residual = scaled_residual(fit.comparisons()[instrument.observations[index]]);
    sum += std::abs(residual - from) - std::abs(residual - to);
    if (sum < least) {
      least = sum;
      best = index + 1;
    }
  }
  return best;
}

struct Jump {
  Suspect suspect;
  std::size_t at = 0;
};

// Around each block boundary, a step competes with a steady trend, which is what drift would leave.
std::optional<Jump> strongest_jump(const Fit& fit, std::uint32_t index) {
  constexpr std::size_t kBlocksAround = 14;
  constexpr std::size_t kLeastBlocks = 4;
  constexpr double kEnoughEvidence = 18;
  const Instrument& instrument = fit.network().instruments[index];
  const std::vector<Block> blocks = blocks_of(fit, instrument, 12 * kHourMs);
  std::optional<Jump> best;
  for (std::size_t at = kLeastBlocks; at + kLeastBlocks <= blocks.size(); ++at) {
    const std::size_t first = at - std::min(at, kBlocksAround);
    const std::span<const Block> around =
        std::span(blocks).subspan(first, std::min(at + kBlocksAround, blocks.size()) - first);
    const Moments before = trend_of(around.first(at - first));
    const Moments after = trend_of(around.subspan(at - first));
    const double step = after.mean_y() - before.mean_y();
    const double left = before.yy() + after.yy() + negligible(fit, before);
    if (std::abs(step) < 0.15 * fit.spread() || square(step) < 9 * left / (before.weight() + after.weight())) continue;
    const double evidence = static_cast<double>(around.size() - 2) * std::log(trend_of(around).unexplained() / left);
    if (evidence < (best ? best->suspect.strength : kEnoughEvidence)) continue;
    best = Jump{{index, around.front().first, around.back().last, evidence},
                exact_step(fit, instrument, blocks[at - 1], blocks[at], before.mean_y(), after.mean_y())};
  }
  return best;
}

// How much better a parabola in time fits the daily residuals than a constant does: chi-square with two degrees of
// freedom if nothing drifts.
std::optional<double> drift_evidence(const Fit& fit, const Instrument& instrument) {
  const std::vector<Block> days = blocks_of(fit, instrument, kDayMs);
  if (days.size() < 5) return std::nullopt;
  const Moments trend = trend_of(days);
  Moments bend;
  for (const Block& day : days) bend.add(day.days, square(day.days - trend.mean_x()), day.weight);
  Moments curve;
  for (const Block& day : days) {
    curve.add(square(day.days - trend.mean_x()) - bend.slope() * (day.days - trend.mean_x()),
              day.residual - trend.slope() * (day.days - trend.mean_x()), day.weight);
  }
  const double floor = negligible(fit, trend);
  return floor > 0
             ? static_cast<double>(days.size() - 3) * std::log((trend.yy() + floor) / (curve.unexplained() + floor))
             : 0;
}

}  // namespace

bool find_jumps(const Fit& fit, std::span<Findings> findings) {
  const Network& network = fit.network();
  std::vector<Suspect> suspects;
  std::vector<std::size_t> steps(network.instruments.size());
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    if (network.instruments[index].is_reference) continue;
    if (const std::optional<Jump> jump = strongest_jump(fit, index)) {
      suspects.push_back(jump->suspect);
      steps[index] = jump->at;
    }
  }
  for (const Suspect& suspect : without_the_framed(network, suspects)) {
    const Instrument& instrument = network.instruments[suspect.instrument];
    findings[instrument.sensor].jumps_ms.push_back(time_before(network, instrument, steps[suspect.instrument]));
  }
  return !suspects.empty();
}

// Drift that all sensors share cancels among them, and shows only in the references' residuals.
bool find_drift(const Fit& fit, std::span<Findings> findings) {
  constexpr double kOneSensor = 14;  // Passed by one steady sensor in a thousand.
  constexpr double kStandardErrors = 3.5;
  const Network& network = fit.network();
  std::vector<bool> drifts(findings.size());
  Moments sensors;
  Moments references;
  for (const Instrument& instrument : network.instruments) {
    const std::optional<double> evidence = instrument.drifts ? std::nullopt : drift_evidence(fit, instrument);
    if (!evidence) continue;
    if (*evidence > kOneSensor && !instrument.is_reference) drifts[instrument.sensor] = true;
    (instrument.is_reference ? references : sensors)
        .add(instrument.is_reference ? *evidence : std::min(*evidence, kOneSensor), 0);
  }
  const auto stands_out = [&](const Moments& crowd) {
    return (crowd.mean_x() - 2) / 2 * std::sqrt(crowd.weight()) > kStandardErrors;
  };
  const bool all = stands_out(sensors) || stands_out(references);
  bool found = false;
  for (std::size_t sensor = 0; sensor < findings.size(); ++sensor) {
    if (findings[sensor].drifts || !(all || drifts[sensor])) continue;
    found = findings[sensor].drifts = true;
  }
  return found;
}

}  // namespace crowdcal
