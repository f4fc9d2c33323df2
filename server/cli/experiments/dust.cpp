// Section IV of Dorffer et al., on 25 dust sensors in one scene, with `auto` beside the paper's methods.

#include "core/simulation/dust.hpp"

#include <fmt/format.h>

#include <array>

#include "core/calibrate.hpp"
#include "core/calibration/paper/multiplicative.hpp"
#include "core/calibration/paper/objective.hpp"
#include "core/calibration/paper/published.hpp"
#include "core/support/statistics.hpp"
#include "proto/names.hpp"
#include "server/cli/experiments/experiment.hpp"

namespace crowdcal {
namespace {

using enum Method;

constexpr std::size_t kDraws = 40;
constexpr double kSuccess = 1e-7;
constexpr std::array kCompared = {kCompletion, kInCal, kAcinCal, kSpinCal, kSpainCal, kAuto};
constexpr std::array kMissingShares = {0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95};
constexpr std::array kMeetingShares = {0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1.0};

// One point of a plot. The defaults are the paper's.
struct Point {
  Method method = kAuto;
  DustOptions scene;
  double mu = 10;
  double datasheet_error = 0;
  double lambda = 10;

  Dust draw(std::size_t number) const {
    DustOptions options = scene;
    options.seed = number;
    return simulate_dust(options);
  }

  // Only the methods with a mean constraint are told the datasheet.
  Priors priors(const Dust& dust) const {
    Priors priors = needs_dictionary(method) ? Priors{.lambda = lambda, .atoms = 2} : Priors{};
    if (!needs_datasheet(method)) return priors;
    priors.datasheet = {dust.mean_line().offset + datasheet_error, dust.mean_line().gain + datasheet_error};
    priors.mu = mu;
    return priors;
  }

  Factors solve(const Dust& dust) const {
    if (method != kAuto) return fit_published(method, dust.matrix, priors(dust));
    const DustCampaign campaign = as_campaign(dust);
    const Outcome outcome = calibrate(MemorySource(campaign.readings), campaign.sensors, campaign.settings);
    Estimate estimate{.codes = {Code{}}};
    for (std::size_t sensor = 0; sensor < dust.truth.size(); ++sensor) {
      estimate.lines.push_back(outcome.calibrations.at(sensor).latest());
    }
    return {estimate.lines, Objective(dust.matrix, {}).levels(estimate)};
  }
};

constexpr std::string_view kSpreadHeader = "success,least,median,most\n";

std::string spread_of(std::vector<double> errors) {
  const auto successes = std::ranges::count_if(errors, [](double error) { return error < kSuccess; });
  const auto [least, most] = std::ranges::minmax(errors);
  return fmt::format("{:.3g},{:.3g},{:.3g},{:.3g}\n",
                     static_cast<double>(successes) / static_cast<double>(errors.size()), least, median(errors), most);
}

std::string gain_errors(const Draws& draws, const std::vector<Point>& points) {
  std::string csv = fmt::format("method,missing,meeting,snr_db,mu,datasheet_error,lambda,{}", kSpreadHeader);
  for (const Point& point : points) {
    const DustOptions& scene = point.scene;
    csv += fmt::format("{},{},{},{},{},{},{},", name_of(point.method), scene.missing,
                       scene.freely_missing ? "" : fmt::to_string(scene.meeting), scene.snr_db,
                       needs_datasheet(point.method) ? point.mu : 0, point.datasheet_error,
                       needs_dictionary(point.method) ? point.lambda : 0);
    csv += spread_of(draws.run(kDraws, [&](std::size_t number) {
      const Dust dust = point.draw(number);
      return dust.gain_rmse(point.solve(dust).lines);
    }));
  }
  return csv;
}

std::string phase_diagrams(const Draws& draws) {
  std::vector<Point> points;
  for (const Method method : kCompared) {
    for (const double missing : kMissingShares) {
      for (const double meeting : std::span(kMeetingShares).first(7))
        points.push_back({method, {.missing = missing, .meeting = meeting}});
    }
  }
  return gain_errors(draws, points);
}

std::string against(const Draws& draws, double DustOptions::* option, std::span<const double> values) {
  std::vector<Point> points;
  for (const Method method : kCompared) {
    for (const double value : values) points.emplace_back(Point{method}).scene.*option = value;
  }
  return gain_errors(draws, points);
}

std::string gain_error_against_missing(const Draws& draws) {
  return against(draws, &DustOptions::missing, kMissingShares);
}
std::string against_meeting(const Draws& draws) { return against(draws, &DustOptions::meeting, kMeetingShares); }
std::string gain_error_against_noise(const Draws& draws) {
  return against(draws, &DustOptions::snr_db, std::array<double, 9>{0, 10, 20, 30, 40, 50, 60, 80, kInfinity});
}

std::string beside_multi_hop(const Draws& draws) {
  std::vector<Point> points;
  for (const double snr_db : {kInfinity, 30.0}) {
    for (const Method method : {kMultiHop, kSpinCal, kAuto}) {
      for (const double missing : {0.2, 0.4, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95}) {
        points.push_back({method, {.missing = missing, .snr_db = snr_db, .freely_missing = true}});
      }
    }
  }
  return gain_errors(draws, points);
}

std::string wrong_datasheet(const Draws& draws) {
  std::vector<Point> points;
  for (const double error : {1.0, 1e-6}) {
    for (const double mu : {0.0, 1e-4, 1e-2, 1.0}) {
      // Without its weight, ACIN-cal is IN-cal, which has no datasheet.
      for (const double meeting : kMeetingShares)
        points.push_back({mu > 0 ? kAcinCal : kInCal, {.meeting = meeting}, mu, error});
    }
  }
  return gain_errors(draws, points);
}

std::string dictionary_weight(const Draws& draws) {
  std::vector<Point> points;
  for (const double snr_db : {kInfinity, 30.0}) {
    for (const double lambda : {0.5, 2.0, 10.0})
      points.push_back({.method = kSpinCal, .scene = {.snr_db = snr_db}, .lambda = lambda});
  }
  return gain_errors(draws, points);
}

// Known pixels are left out, and a pixel of which the method says nothing gets the mean of the others.
double field_rmse(const Dust& dust, const std::vector<double>& levels, bool visited_only) {
  Moments estimated;
  for (const double level : levels) estimated.add(level, 0, std::isnan(level) ? 0 : 1);
  Moments errors;
  for (std::size_t row = 0; row < levels.size(); ++row) {
    if (dust.matrix.is_known(row) || (visited_only && dust.matrix.row(row).empty())) continue;
    errors.add(square((std::isnan(levels[row]) ? estimated.mean_x() : levels[row]) - dust.field[row]), 0);
  }
  return std::sqrt(errors.mean_x());
}

std::string field_errors(const Draws& draws) {
  std::array<std::string, 2> parts;
  for (const Method method : kCompared) {
    for (const double meeting : kMeetingShares) {
      const Point point{method, {.meeting = meeting}};
      const auto errors = draws.run(kDraws, [&](std::size_t number) {
        const Dust dust = point.draw(number);
        const std::vector<double> levels = point.solve(dust).levels;
        return std::array{field_rmse(dust, levels, true), field_rmse(dust, levels, false)};
      });
      for (std::size_t part = 0; part < parts.size(); ++part) {
        std::vector<double> column(errors.size());
        std::ranges::transform(errors, column.begin(), [&](const auto& pair) { return pair[part]; });
        parts[part] +=
            fmt::format("{},{},{},{}", name_of(method), part == 0 ? "visited" : "all", meeting, spread_of(column));
      }
    }
  }
  return fmt::format("method,pixels,meeting,{}{}{}", kSpreadHeader, parts[0], parts[1]);
}

// The rules stop early once a thousand iterations no longer move the gains.
std::string multiplicative_rules(const Draws& draws) {
  constexpr std::array<std::size_t, 9> kIterations = {10, 100, 1000, 3000, 10'000, 30'000, 100'000, 200'000, 500'000};
  constexpr std::size_t kStretch = 1000;
  std::string csv = fmt::format("method,lambda,iterations,{}", kSpreadHeader);
  for (const Point& point : {Point{.method = kInCal, .lambda = 0}, Point{.method = kAcinCal, .lambda = 0},
                             Point{kSpinCal}, Point{kSpainCal}, Point{.method = kSpinCal, .lambda = 0.5}}) {
    const auto histories = draws.run(kDraws, [&](std::size_t number) {
      const Dust dust = point.draw(number);
      Priors priors = point.priors(dust);
      priors.datasheet = dust.mean_line();  // The paper starts every method around it.
      MultiplicativeRules rules(dust.matrix, priors, number);
      std::vector<double> errors;
      std::size_t done = 0;
      bool moves = true;
      for (const std::size_t goal : kIterations) {
        while (done < goal && moves) {
          Dust before;
          before.truth = rules.factors().lines;
          const std::size_t count = std::min(kStretch, goal - done);
          rules.iterate(count);
          done += count;
          moves = before.gain_rmse(rules.factors().lines) > 1e-14;
        }
        errors.push_back(dust.gain_rmse(rules.factors().lines));
      }
      return errors;
    });
    for (std::size_t stage = 0; stage < kIterations.size(); ++stage) {
      std::vector<double> errors(histories.size());
      std::ranges::transform(histories, errors.begin(),
                             [&](const std::vector<double>& history) { return history[stage]; });
      csv += fmt::format("{},{},{},{}", name_of(point.method), point.lambda, kIterations[stage], spread_of(errors));
    }
  }
  return csv;
}

}  // namespace

std::vector<Experiment> dust_experiments() {
  return {
      {"dust-phase", "Success by missing share and rendezvous share (Dorffer et al., figure 3)", phase_diagrams},
      {"dust-missing", "Gain error against the missing share (figure 4)", gain_error_against_missing},
      {"dust-meeting", "Gain error against the share that meets a reference (figure 5)", against_meeting},
      {"dust-noise", "Gain error against noise (figure 6)", gain_error_against_noise},
      {"dust-multi-hop", "SpIN-cal beside multi-hop calibration (figure 7)", beside_multi_hop},
      {"dust-datasheet", "The weight mu with a wrong datasheet (figure 8)", wrong_datasheet},
      {"dust-lambda", "The weight lambda, without noise and at 30 dB", dictionary_weight},
      {"dust-field", "Error of the sensed field (figure 9)", field_errors},
      {"dust-rules", "Gain error of the paper's multiplicative rules against their iterations", multiplicative_rules},
  };
}

}  // namespace crowdcal
