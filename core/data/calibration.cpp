#include "core/data/calibration.hpp"

#include <algorithm>

namespace crowdcal {
namespace {

Line line_at(const std::vector<DriftKnot>& knots, std::int64_t time_ms) {
  const auto next = std::ranges::upper_bound(knots, time_ms, {}, &DriftKnot::time_ms);
  if (next == knots.begin()) return knots.front().line;
  if (next == knots.end()) return knots.back().line;
  const DriftKnot& last = *(next - 1);
  const auto since_last = [&](std::int64_t ms) { return static_cast<double>(ms) - static_cast<double>(last.time_ms); };
  const double share = since_last(time_ms) / since_last(next->time_ms);
  return {std::lerp(last.line.offset, next->line.offset, share),
          last.line.gain * std::pow(next->line.gain / last.line.gain, share)};
}

bool is_stuck(const Calibration& calibration, const std::string& name, double value, std::int64_t time_ms) {
  return std::ranges::any_of(calibration.stuck_covariates, [&](const StuckCovariate& stuck) {
    return stuck.value == value && stuck.span.contains(time_ms) && stuck.name == name;
  });
}

}  // namespace

const Period& Calibration::period_at(std::int64_t time_ms) const {
  return *(std::ranges::upper_bound(periods, time_ms, {}, &Period::from_ms) - 1);
}

Status Calibration::status_at(std::int64_t time_ms) const {
  const bool faulty = std::ranges::any_of(faults, [&](const Fault& fault) { return fault.span.contains(time_ms); });
  return faulty ? Status::kFaulty : period_at(time_ms).status;
}

Calibration prior_calibration(const std::string& sensor, bool is_reference, const QuantitySettings& settings) {
  Calibration calibration{.sensor = sensor};
  if (is_reference) {
    calibration.status = calibration.periods[0].status = Status::kReference;
    calibration.offset_sd = calibration.gain_sd = calibration.offset_gain_correlation = 0;
    calibration.hops = 0;
  } else {
    calibration.reason = "No run has seen readings from this sensor yet.";
    Line& line = calibration.periods[0].knots[0].line;
    line = settings.datasheet.value_or(Line{});
    if (settings.response == Response::kOffset) line.gain = 1;
  }
  return calibration;
}

Corrector::Corrector(const Series& rows, const QuantitySettings& settings)
    : rows_(rows), raw_(rows.find(settings.name)), valid_range_(settings.valid_range) {}

double Corrector::operator()(const Calibration& calibration, std::size_t row) const {
  const std::int64_t time_ms = rows_.time_ms[row];
  if (raw_ == nullptr || !valid_range_.contains(raw_->values[row])) return kMissing;
  if (calibration.status_at(time_ms) == Status::kFaulty) return kMissing;

  const Period& period = calibration.period_at(time_ms);
  Line line = line_at(period.knots, time_ms);
  for (const CovariateEffect& effect : period.covariates) {
    const Column* column = rows_.find(effect.name);
    const double value = column == nullptr ? kMissing : column->values[row];
    if (effect.valid.contains(value) && !is_stuck(calibration, effect.name, value, time_ms)) {
      const KnotPlace place = place_among(effect.knots, value);
      line.offset += place.between(effect.offset[place.left], effect.offset[place.right]);
      line.gain *= std::exp(place.between(effect.log_gain[place.left], effect.log_gain[place.right]));
    } else {
      line.offset += effect.default_offset;
      line.gain *= std::exp(effect.default_log_gain);
    }
  }
  return line.to_true(raw_->values[row]);
}

KnotPlace place_among(std::span<const double> knots, double value) {
  const std::size_t next = std::ranges::upper_bound(knots, value) - knots.begin();
  if (next == 0) return {};
  if (next == knots.size()) return {next - 1, next - 1, 0};
  return {next - 1, next, (value - knots[next - 1]) / (knots[next] - knots[next - 1])};
}

}  // namespace crowdcal
