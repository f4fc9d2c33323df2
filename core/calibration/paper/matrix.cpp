#include "core/calibration/paper/matrix.hpp"

#include "core/support/statistics.hpp"

namespace crowdcal {

std::vector<std::vector<ColumnEntry>> rendezvous_by_column(const SensedMatrix& matrix) {
  std::vector<std::vector<ColumnEntry>> columns(matrix.columns());
  for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
    if (!matrix.is_rendezvous(row)) continue;
    for (const auto& [column, value] : matrix.row(row)) columns[column].push_back({row, value});
  }
  return columns;
}

Line nominal_line(const Priors& priors) {
  Line line = priors.datasheet.value_or(Line{});
  if (priors.unit_gain) line.gain = 1;
  return line;
}

Line rough_line(const SensedMatrix& matrix, const Priors& priors) {
  if (priors.unit_gain || (priors.datasheet && priors.datasheet->gain > 0)) return nominal_line(priors);
  double raw = 0;
  for (const SensedMatrix::Entry& entry : matrix.entries) raw += entry.value;
  double known = 0;
  double count = 0;
  for (const double level : matrix.known) {
    if (std::isnan(level)) continue;
    known += level;
    ++count;
  }
  return raw > 0 && known > 0 ? Line{0, raw / static_cast<double>(matrix.entries.size()) / (known / count)} : Line{};
}

Line typical_line(const MatrixFit& fit, const Priors& priors) {
  std::vector<double> offsets;
  std::vector<double> gains;
  for (std::size_t column = 0; column < fit.lines.size(); ++column) {
    if (fit.verdicts[column] != Verdict::kAbsolute) continue;
    offsets.push_back(fit.lines[column].offset);
    gains.push_back(fit.lines[column].gain);
  }
  return priors.datasheet || gains.empty() ? nominal_line(priors) : Line{median(offsets), median(gains)};
}

void guess_undetermined(MatrixFit& fit, const Priors& priors) {
  const Line typical = typical_line(fit, priors);
  for (std::size_t column = 0; column < fit.lines.size(); ++column) {
    if (fit.verdicts[column] == Verdict::kUndetermined) fit.lines[column] = typical;
  }
}

// Replacing (y, o, g) by ((y - c) / s, o + g c, g s) leaves every reading as it was.
void rescale(std::span<const std::uint32_t> members, Line target, std::optional<double> pivot,
             std::vector<Line>& lines) {
  Moments mean;
  for (const std::uint32_t column : members) mean.add(lines[column].offset, lines[column].gain);
  const double scale = target.gain / mean.mean_y();
  const double shift = pivot ? *pivot * (1 - scale) : (target.offset - mean.mean_x()) / mean.mean_y();
  for (const std::uint32_t column : members) {
    lines[column] = {lines[column].offset + lines[column].gain * shift, lines[column].gain * scale};
  }
}

}  // namespace crowdcal
