#include "core/calibration/crowd/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

// What is known of a model's instruments before any of their own readings.
struct Guess {
  bool learned = false;  // From instruments that are tied to a reference; otherwise it is the datasheet.
  Line line;
  double offset_sd = kMissing;
  double gain_sd = kMissing;
};

// For each instrument.
std::vector<std::optional<Range>> fitted_ranges(const Fit& fit) {
  const Network& network = fit.network();
  std::vector<std::optional<Range>> ranges(network.instruments.size());
  for (std::size_t k = 0; k < network.observations.size(); ++k) {
    const Observation& observation = network.observations[k];
    network.prefetch_after(k);
    if (fit.comparisons()[k].is_outlier() || observation.has_leaps) continue;
    const Range seen = observation.visit().range;
    const Range known = ranges[observation.instrument].value_or(seen);
    ranges[observation.instrument] = Range{std::min(known.low, seen.low), std::max(known.high, seen.high)};
  }
  return ranges;
}

class Writer {
 public:
  Writer(const Campaign& campaign, const Fit& fit, std::span<const Verdict> verdicts,
         std::span<const std::optional<Line>> scales)
      : campaign_(campaign),
        fit_(fit),
        model_(fit.model()),
        network_(fit.network()),
        verdicts_(verdicts),
        scales_(scales),
        links_(network_.direct_links),
        guesses_(network_.models, {.line = datasheet_line(campaign.settings)}) {
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      if (is_tied(verdicts[index].status))
        guesses_[network_.instruments[index].model] = population(network_.instruments[index].model);
    }
  }

  // Instruments must come in order of time: the last one is what the record's top level describes.
  void add(std::uint32_t index, Calibration& calibration) const {
    calibration.periods.push_back(period(index));
    calibration.status = verdicts_[index].status;
    calibration.reason = reason(index);
    calibration.rendezvous += links_.rendezvous[index];
    calibration.hops = links_.hops[index];
    calibration.fitted_range = fitted_ranges_[index];
    set_error_bars(index, calibration);
  }

 private:
  Guess population(std::uint32_t model) const {
    const Model::Population& population = model_.populations[model];
    const Line start = model_.start.models[model];
    const Line line = line_of(fit_, population.node, start, model_.start.frame);
    const double gain_sd =
        campaign_.settings.response == Response::kOffset ? 0 : line.gain * model_.priors.sd(population.gains);
    return {true, line,
            std::hypot(start.gain * model_.priors.sd(population.offsets), gain_sd * model_.start.frame.offset),
            gain_sd};
  }

  // A few meetings improve on the guess. But a gain far from it, with no shared variation behind it, is a fit to noise.
  bool is_fitted(std::uint32_t index) const {
    const Model::Nodes& nodes = model_.instruments[index];
    if (!scales_[index] || nodes.knots_ms.empty()) return false;
    const double gain = line_of(fit_, nodes.latest(), model_.start.instruments[index], *scales_[index]).gain;
    return verdicts_[index].saw_variation ||
           std::abs(std::log(gain / guesses_[network_.instruments[index].model].line.gain)) < 1;
  }

  Period period(std::uint32_t index) const {
    const Instrument& instrument = network_.instruments[index];
    const Model::Nodes& nodes = model_.instruments[index];
    Period period{instrument.span.from_ms, instrument.declared, verdicts_[index].status};
    if (instrument.is_reference) return period;
    const Guess& guess = guesses_[instrument.model];
    period.knots[0].line = guess.line;
    if (is_fitted(index)) {
      period.knots.clear();
      for (std::size_t knot = 0; knot < nodes.knots_ms.size(); ++knot) {
        period.knots.push_back({std::llround(nodes.knots_ms[knot]),
                                line_of(fit_, nodes.first + knot, model_.start.instruments[index], *scales_[index])});
      }
    }
    // Without a reference, what a covariate does to all sensors alike cannot be told from the air.
    if (is_fitted(index) || guess.learned) {
      for (std::size_t curve = 0; curve < model_.populations[instrument.model].curves.size(); ++curve) {
        period.covariates.push_back(effect(index, curve, period.knots.back().line.gain));
      }
    }
    return period;
  }

  CovariateEffect effect(std::uint32_t index, std::size_t curve_index, double gain) const {
    const std::uint32_t model = network_.instruments[index].model;
    const Model::Curve& curve = model_.populations[model].curves[curve_index];
    const bool fitted = is_fitted(index);
    const double raw_unit = (fitted ? model_.start.instruments[index] : model_.start.models[model]).gain;
    const double pivot = scales_[index].value_or(model_.start.frame).offset;
    const auto at = [&](std::size_t knot, double lever) {
      const auto value = [&](auto parameter_of) {
        const double own =
            fitted ? fit_.parameters()[parameter_of(model_.instruments[index].deviation(curve_index))] : 0;
        return fit_.parameters()[parameter_of(curve.node + knot)] + lever * own;
      };
      // The fit turns gains about the pivot, and the record about zero.
      const double log_gain = value(Problem::gain_of);
      return std::pair(raw_unit * value(Problem::offset_of) - gain * pivot * std::expm1(log_gain), log_gain);
    };
    const std::string& name = campaign_.settings.covariates[curve.covariate];
    CovariateEffect effect{.name = name, .knots = curve.knots, .valid = possible_values(name)};
    for (std::size_t knot = 0; knot < curve.knots.size(); ++knot) {
      const auto [offset, log_gain] = at(knot, curve.lever(knot));
      effect.offset.push_back(offset);
      effect.log_gain.push_back(log_gain);
    }
    std::tie(effect.default_offset, effect.default_log_gain) = at(curve.knots.size(), 0);
    return effect;
  }

  void set_error_bars(std::uint32_t index, Calibration& calibration) const {
    if (verdicts_[index].status == Status::kUncalibrated) {
      const Guess& guess = guesses_[network_.instruments[index].model];
      calibration.offset_sd = guess.offset_sd;
      calibration.gain_sd = guess.gain_sd;
      calibration.offset_gain_correlation = guess.learned ? 0 : kMissing;
      return;
    }
    // offset = unit * (offset parameter) - lever * (log gain), to first order.
    const Covariance& node = verdicts_[index].latest;
    const double unit = model_.start.instruments[index].gain;
    const double gain = calibration.latest().gain;
    const double lever = gain * scales_[index]->offset;
    calibration.offset_sd =
        std::sqrt(std::max(0.0, square(unit) * node.offset - 2 * unit * lever * node.both + square(lever) * node.gain));
    calibration.gain_sd = gain * std::sqrt(node.gain);
    const double product = calibration.offset_sd * calibration.gain_sd;
    calibration.offset_gain_correlation =
        product > 0 ? std::clamp(gain * (unit * node.both - lever * node.gain) / product, -1.0, 1.0) : 0;
  }

  std::string reason(std::uint32_t index) const {
    const Instrument& instrument = network_.instruments[index];
    switch (verdicts_[index].status) {
      case Status::kInferred:
        return "It is tied to a station through the background air that they share, not through a meeting. A place "
               "that is always dirtier or cleaner than its district looks like a sensor's error.";
      case Status::kRelative:
        return links_.hops[index] ? "It agrees with its group, but the group has met a reference too little, or at too "
                                    "few levels, to fix their common scale."
                                  : "It agrees with its group, but none of the group has met a reference, so their "
                                    "common scale is a guess.";
      case Status::kUncalibrated:
        if (instrument.observations.empty()) return loneliness(instrument);
        return verdicts_[index].saw_variation ? "Its meetings are too few or too noisy to fix its calibration."
                                              : "It shared too little variation with those that it met, beside the "
                                                "noise, to tell gain from offset.";
      default:
        return "";
    }
  }

  std::string loneliness(const Instrument& instrument) const {
    const TrackReport& report = campaign_.meetings.reports[instrument.sensor];
    if (report.readings == 0) return fmt::format("It has sent no {} readings.", campaign_.settings.name);
    if (report.readings == report.out_of_range) return "All its readings are outside the valid range.";
    if (report.days == 0) return "None of its readings has a position, so it can meet nobody.";
    if (instrument.span.from_ms != kBeforeAll) return "It has met no other sensor since its hardware changed.";
    if (report.still_days == report.days) {
      return fmt::format("It stands where no other sensor has come, with no fixed reference reporting within {:g} m.",
                         campaign_.settings.reach_m);
    }
    return "It has met no other sensor.";
  }

  const Campaign& campaign_;
  const Fit& fit_;
  const Model& model_;
  const Network& network_;
  std::span<const Verdict> verdicts_;
  std::span<const std::optional<Line>> scales_;
  const Links& links_;
  std::vector<Guess> guesses_;
  std::vector<std::optional<Range>> fitted_ranges_ = fitted_ranges(fit_);
};

}  // namespace

std::vector<Calibration> write_records(const Campaign& campaign, const Fit& fit, std::span<const Findings> findings,
                                       std::span<const Verdict> verdicts, std::span<const std::optional<Line>> scales) {
  std::vector<Calibration> calibrations;
  calibrations.reserve(campaign.sensors.size());
  for (std::size_t sensor = 0; sensor < campaign.sensors.size(); ++sensor) {
    calibrations.push_back({.sensor = campaign.sensors[sensor].name,
                            .periods = {},
                            .faults = findings[sensor].faults,
                            .stuck_covariates = campaign.meetings.reports[sensor].stuck_covariates});
    calibrations.back().rendezvous = campaign.meetings.dropped_rendezvous_of[sensor];
  }
  const Writer writer(campaign, fit, verdicts, scales);
  for (std::uint32_t index = 0; index < verdicts.size(); ++index)
    writer.add(index, calibrations[fit.network().instruments[index].sensor]);
  for (Calibration& calibration : calibrations) {
    if (calibration.faults.empty() || calibration.faults.back().span.to_ms != kAfterAll) continue;
    calibration.status = Status::kFaulty;
    calibration.reason = calibration.faults.back().reason;
  }
  return calibrations;
}

}  // namespace crowdcal::crowd
