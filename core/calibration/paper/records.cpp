#include "core/calibration/paper/records.hpp"

#include <algorithm>

#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// For each column, its readings against the level that the others in the row report.
std::vector<Moments> compare_with_company(const SensedMatrix& matrix, const MatrixFit& fit) {
  std::vector<Moments> comparisons(matrix.columns());
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    const auto weight_of = [&](std::uint32_t column) {
      return fit.verdicts[column] <= Verdict::kRelative ? matrix.weights[column] * square(fit.lines[column].gain) : 0;
    };
    double sum = 0;
    double total = 0;
    int count = 0;
    for (const auto& [column, value] : matrix.row(row)) {
      if (weight_of(column) == 0) continue;
      sum += weight_of(column) * fit.lines[column].to_true(value);
      total += weight_of(column);
      ++count;
    }
    for (const auto& [column, value] : matrix.row(row)) {
      const double own = weight_of(column);
      if (matrix.is_known(row)) {
        comparisons[column].add(matrix.known[row], value);
      } else if (own > 0 && count > 1 && total > own) {
        comparisons[column].add((sum - own * fit.lines[column].to_true(value)) / (total - own), value);
      }
    }
  }
  return comparisons;
}

// Whether the slope is three standard errors above 0.
bool follows(const Moments& pairs) {
  return pairs.xy() > 0 && pairs.slope() * pairs.xy() * (pairs.weight() - 2) > 9 * pairs.unexplained();
}

// The second pass catches a column that followed only those which the first found at odds.
void mark_those_at_odds(const SensedMatrix& matrix, MatrixFit& fit) {
  constexpr std::size_t kLeastRendezvous = 8;  // Fewer cannot show a slope, even when they are good.
  std::vector<std::size_t> rendezvous(matrix.columns());
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    const auto is_fitted = [&](const SensedMatrix::Entry& entry) {
      return fit.verdicts[entry.column] != Verdict::kUndetermined;
    };
    if (!matrix.is_known(row) && std::ranges::count_if(matrix.row(row), is_fitted) < 2) continue;
    for (const SensedMatrix::Entry& entry : matrix.row(row)) ++rendezvous[entry.column];
  }
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<Moments> comparisons = compare_with_company(matrix, fit);
    for (std::size_t column = 0; column < comparisons.size(); ++column) {
      Verdict& verdict = fit.verdicts[column];
      if (verdict <= Verdict::kRelative && rendezvous[column] >= kLeastRendezvous && !follows(comparisons[column])) {
        verdict = Verdict::kAtOdds;
      }
    }
  }
}

Status status_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kAbsolute:
      return Status::kAbsolute;
    case Verdict::kInferred:
      return Status::kInferred;
    case Verdict::kRelative:
      return Status::kRelative;
    default:
      return Status::kUncalibrated;
  }
}

std::string reason_for(Verdict verdict, const GatheredMatrix::Column& column, double weight,
                       const QuantitySettings& settings) {
  switch (verdict) {
    case Verdict::kAbsolute:
      return "";
    case Verdict::kInferred:
      return "It is tied to a reference only through the dictionary's model of the field.";
    case Verdict::kRelative:
      return std::string(
                 "This method finds no tie from its group to a reference at two levels, so the group's scale rests "
                 "on ") +
             (settings.datasheet ? "the datasheet." : "its own mean.");
    case Verdict::kAtOdds:
      return "Its readings do not rise and fall with those of the sensors that it met.";
    default:
      if (weight == 0) return "Its confidence is 0, so it was left out.";
      if (!column.range) return "It has met no other sensor.";
      return "Its meetings are too few, or too alike in level, for this method to tell its offset and gain.";
  }
}

}  // namespace

std::vector<Calibration> published_records(const GatheredMatrix& gathered, MatrixFit fit, const Priors& priors,
                                           std::span<const Sensor> sensors, const QuantitySettings& settings) {
  if (!priors.unit_gain) mark_those_at_odds(gathered.matrix, fit);
  const Line typical = typical_line(fit, priors);

  std::vector<Calibration> records;
  for (std::size_t sensor = 0; sensor < sensors.size(); ++sensor) {
    Calibration& record = records.emplace_back(
        prior_calibration(sensors[sensor].name, sensors[sensor].is_reference_for(settings.name), settings));
    record.rendezvous = gathered.links.rendezvous[sensor];
    record.hops = gathered.links.hops[sensor];
    if (record.status != Status::kReference) record.periods.clear();
  }
  for (std::size_t index = 0; index < gathered.columns.size(); ++index) {
    const GatheredMatrix::Column& column = gathered.columns[index];
    Calibration& record = records[column.sensor];
    record.status = status_of(fit.verdicts[index]);
    const bool fitted = record.status != Status::kUncalibrated;
    record.reason = reason_for(fit.verdicts[index], column, gathered.matrix.weights[index], settings);
    record.fitted_range = fitted ? column.range : std::nullopt;
    record.periods.push_back(
        {.from_ms = column.from_ms, .status = record.status, .knots = {{.line = fitted ? fit.lines[index] : typical}}});
  }
  return records;
}

}  // namespace crowdcal
