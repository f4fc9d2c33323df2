#include "core/calibration/crowd/changes.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "core/calibration/crowd/suspects.hpp"
#include "core/support/parallel.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

struct Residual {
  std::int64_t time_ms = 0;
  double level = 0;
  double residual = 0;
  double count = 0;
  double shape = 0;
};

// Medians, since after a large jump every observation is an outlier to the fit.
std::vector<Block> blocks_of(std::span<const Residual> record, std::int64_t length_ms) {
  std::vector<Block> blocks;
  std::vector<double> levels;
  std::vector<double> residuals;
  for_each_run(
      record, [&](const Residual& one) { return one.time_ms / length_ms; },
      [&](std::span<const Residual> run) {
        levels.clear();
        residuals.clear();
        double count = 0;
        double shape = 0;
        for (const Residual& one : run) {
          levels.push_back(one.level);
          residuals.push_back(one.residual);
          count += one.count;
          shape += one.shape;
        }
        const auto first = static_cast<std::size_t>(run.data() - record.data());
        const std::int64_t middle_ms = run[run.size() / 2].time_ms;
        blocks.push_back({first, first + run.size(), static_cast<double>(middle_ms) / kDayMs, quantile(levels, 0.5),
                          quantile(residuals, 0.5), count / (count + 5) * static_cast<double>(run.size()) / shape});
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

// The residual as a line in the level. Its slope is drawn to zero where the levels are too alike to give one.
struct Regime {
  Regime(std::span<const Block> blocks, double spread) {
    for (const Block& block : blocks) moments.add(block.level, block.residual, block.weight);
    slope = moments.xy() / (moments.xx() + moments.weight() * square(spread / 20));
  }

  double at(double level) const { return moments.mean_y() + slope * (level - moments.mean_x()); }
  double unexplained() const { return moments.yy() - slope * moments.xy(); }

  Moments moments;
  double slope;
};

// What is left of the residuals by a line in the level whose offset and slope both change steadily, by Gram-Schmidt.
double unexplained_by_drift(std::span<const Block> blocks) {
  constexpr std::size_t kTerms = 4;
  std::vector<std::array<double, kTerms + 1>> rows;
  for (const Block& block : blocks) {
    const double days = block.days - blocks[0].days;
    rows.push_back({1, block.level, days, days * block.level, block.residual});
  }
  const auto dot = [&](std::size_t a, std::size_t b) {
    double sum = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) sum += blocks[row].weight * rows[row][a] * rows[row][b];
    return sum;
  };
  for (std::size_t term = 0; term < kTerms; ++term) {
    const double norm = dot(term, term) + 1e-12;
    for (std::size_t later = term + 1; later <= kTerms; ++later) {
      const double share = dot(term, later) / norm;
      for (auto& row : rows) row[later] -= share * row[term];
    }
  }
  return dot(kTerms, kTerms);
}

// The observation in [first, last] at which the residuals pass from one regime to the other.
std::size_t exact_step(const Fit& fit, const Instrument& instrument, std::size_t first, std::size_t last,
                       const Regime& from, const Regime& to) {
  std::size_t best = first;
  double sum = 0;
  double least = 0;
  for (std::size_t index = first; index < last; ++index) {
    const Comparison& comparison = fit.comparisons()[instrument.observations[index]];
    sum += std::abs(comparison.residual() - from.at(comparison.peers)) -
           std::abs(comparison.residual() - to.at(comparison.peers));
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

// Around each block boundary, two lines compete with one that drifts. Weather can last a day, so with less than two on
// one side only a gross step counts.
std::optional<Jump> strongest_jump(const Fit& fit, std::uint32_t index, std::span<const Block> blocks) {
  constexpr std::size_t kBlocksAround = 14;
  constexpr std::size_t kLeastBlocks = 2;
  constexpr std::size_t kAmpleBlocks = 4;
  constexpr double kEnoughEvidence = 18;
  const Instrument& instrument = fit.network().instruments[index];

  const double zero = fit.model().start.frame.to_true(0);
  std::optional<Jump> best;
  for (std::size_t at = kLeastBlocks; at + kLeastBlocks <= blocks.size(); ++at) {
    const std::size_t first = at - std::min(at, kBlocksAround);
    const std::span<const Block> around = blocks.subspan(first, std::min(at + kBlocksAround, blocks.size()) - first);
    const Regime before(around.first(at - first), fit.spread());
    const Regime after(around.subspan(at - first), fit.spread());
    const bool is_ample = std::min(at, blocks.size() - at) >= kAmpleBlocks;
    const double level = (before.moments.weight() < after.moments.weight() ? before : after).moments.mean_x();
    const double step = std::abs(after.at(level) - before.at(level));
    const double left = before.unexplained() + after.unexplained() + negligible(fit, before.moments);
    if (step <
        (is_ample ? 0.15 * fit.spread() : 0.5 * std::clamp(std::abs(level - zero), fit.spread(), 4 * fit.spread())))
      continue;
    if (square(step) < 16 * left / (before.moments.weight() + after.moments.weight())) continue;
    const double evidence = (static_cast<double>(around.size()) - 4) * std::log(unexplained_by_drift(around) / left);
    if (!(evidence > (best ? best->suspect.strength : kEnoughEvidence))) continue;
    best = Jump{{index, around.front().first, around.back().last, evidence},
                exact_step(fit, instrument, blocks[at - 1].first, blocks[at].last, before, after)};
  }
  return best;
}

// What is left of an instrument's daily residuals by a constant, and by a parabola in time.
struct Trend {
  double by_constant = 0;
  double by_parabola = 0;
  double freedom = 0;

  // Chi-square with two degrees of freedom if nothing drifts. A short record may borrow days of the usual scatter.
  double evidence(double usual_variance = 0, double borrowed = 0) const {
    const double lent = usual_variance * borrowed;
    return by_parabola > 0 ? (freedom + borrowed) * std::log((by_constant + lent) / (by_parabola + lent)) : 0;
  }
};

std::optional<Trend> trend_in_time(const Fit& fit, std::span<const Block> days) {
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
  return Trend{trend.yy() + floor, curve.unexplained() + floor, static_cast<double>(days.size() - 3)};
}

}  // namespace

Changes::Changes(const Fit& fit) : fit_(fit), half_days_(fit.network().instruments.size()), days_(half_days_.size()) {
  const Network& network = fit.network();
  parallel_for(days_.size(), fit.threads(), [&](std::size_t index) {
    const std::vector<std::uint32_t>& observations = network.instruments[index].observations;
    std::vector<Residual> record(observations.size());
    std::ranges::transform(observations, record.begin(), [&](const std::uint32_t& k) {
      fit.prefetch_after(k, observations);
      const Comparison& comparison = fit.comparisons()[k];
      return Residual{network.time_ms(k), comparison.peers, comparison.residual(),
                      fit.independence()[network.observations[k].cell], comparison.shape};
    });
    half_days_[index] = blocks_of(record, kDayMs / 2);
    days_[index] = blocks_of(record, kDayMs);
  });
}

bool Changes::find_jumps(std::span<Findings> findings) const {
  const Network& network = fit_.network();
  std::vector<std::optional<Jump>> jumps(network.instruments.size());
  parallel_for(jumps.size(), fit_.threads(), [&](std::size_t index) {
    if (!network.instruments[index].is_reference) jumps[index] = strongest_jump(fit_, index, half_days_[index]);
  });
  std::vector<Suspect> suspects;
  for (const std::optional<Jump>& jump : jumps) {
    if (jump) suspects.push_back(jump->suspect);
  }
  for (const Suspect& suspect : without_the_framed(network, suspects)) {
    const Instrument& instrument = network.instruments[suspect.instrument];
    findings[instrument.sensor].jumps_ms.push_back(time_before(network, instrument, jumps[suspect.instrument]->at));
  }
  return !suspects.empty();
}

double Changes::unsteadiness(std::uint32_t sensor) const {
  const double zero = fit_.model().start.frame.to_true(0);
  Moments squares;
  for (std::size_t index = 0; index < days_.size(); ++index) {
    if (fit_.network().instruments[index].sensor != sensor) continue;
    for (const Block& day : days_[index])
      squares.add(square(day.residual / std::max({std::abs(day.level - zero), fit_.spread(), 1e-6})), 0, day.weight);
  }
  return std::sqrt(squares.mean_x());
}

// Drift that all sensors share cancels among them, and shows only in the references' residuals.
bool Changes::find_drift(std::span<Findings> findings) const {
  constexpr double kStandardErrors = 3.5;
  constexpr double kBorrowedDays = 8;
  const Network& network = fit_.network();
  std::vector<bool> drifts(findings.size());
  Moments sensors;
  Moments references;
  std::vector<std::pair<const Instrument*, Trend>> trends;
  std::vector<double> variances;
  for (const Instrument& instrument : network.instruments) {
    const std::optional<Trend> trend = trend_in_time(fit_, days_[&instrument - network.instruments.data()]);
    if (!trend) continue;
    variances.push_back(trend->by_parabola / trend->freedom);
    if (!instrument.drifts) trends.emplace_back(&instrument, *trend);
  }
  const double usual_variance = quantile(variances, 0.75);
  // One steady sensor in a thousand passes 14. A larger crowd needs more, or every run would find one.
  const double enough_alone = 14 + 2 * std::log(std::max(static_cast<double>(trends.size()) / 100, 1.0));
  for (const auto& [instrument, trend] : trends) {
    if (instrument->is_reference) {
      references.add(trend.evidence(), 0);
    } else if (trend.evidence(usual_variance, kBorrowedDays) > enough_alone) {
      drifts[instrument->sensor] = true;
    } else {
      sensors.add(trend.evidence(), 0);
    }
  }
  const auto stands_out = [&](const Moments& crowd) {
    return (crowd.mean_x() - 2) / 2 * std::sqrt(crowd.weight()) > kStandardErrors;
  };
  const bool is_common = 5 * static_cast<std::size_t>(std::ranges::count(drifts, true)) > trends.size();
  const bool all = is_common || stands_out(sensors) || stands_out(references);
  bool found = false;
  for (std::size_t sensor = 0; sensor < findings.size(); ++sensor) {
    if (findings[sensor].drifts || !(all || drifts[sensor])) continue;
    found = findings[sensor].drifts = true;
  }
  return found;
}

}  // namespace crowdcal::crowd
