#include "server/cli/calibrated_file.hpp"

#include <algorithm>

#include "core/support/parallel.hpp"
#include "proto/export.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kRowsInPiece = 1 << 15;

// Rows of one sensor and time are one reading, so a value may have its covariate on another row, as in long form.
void share_covariates(Batch& batch, const std::vector<QuantitySettings>& quantities) {
  std::vector<Series> settled;
  for (const QuantitySettings& quantity : quantities) {
    for (const std::string& name : quantity.covariates) {
      if (batch.rows.find(name) == nullptr) continue;
      std::vector<double>& values = batch.rows.column(name).values;
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (!std::isnan(values[row])) continue;
        if (settled.empty()) std::ranges::for_each(settled = split_by_sensor(batch), settle);
        const Series& own = settled[batch.sensor[row]];
        if (const Column* column = own.find(name)) {
          values[row] =
              column->values[std::ranges::lower_bound(own.time_ms, batch.rows.time_ms[row]) - own.time_ms.begin()];
        }
      }
    }
  }
}

// Accepted rows [first, last), and the rejected rows that came just before any of them.
std::string write_piece(ExportWriter writer, const Decoded& readings, std::span<const Outcome> outcomes,
                        std::size_t first, std::size_t last) {
  const Batch& batch = readings.batch;
  std::string text;
  std::vector<const Calibration*> calibrations(outcomes.size());
  auto rejected = std::ranges::lower_bound(readings.rejected_at, first);
  while (first < last) {
    for (; rejected != readings.rejected_at.end() && *rejected == first; ++rejected) writer.write_rejected(text);
    const std::size_t limit = rejected == readings.rejected_at.end() ? last : std::min(last, *rejected);
    const std::uint32_t sensor = batch.sensor[first];
    std::size_t end = first + 1;
    while (end < limit && batch.sensor[end] == sensor) ++end;
    for (std::size_t index = 0; index < outcomes.size(); ++index)
      calibrations[index] = &outcomes[index].calibrations[sensor];
    writer.write(text, batch.sensor_names[sensor], batch.rows, first, end, calibrations);
    first = end;
  }
  return text;
}

}  // namespace

void write_calibrated(OutputFile& file, Decoded readings, const std::vector<QuantitySettings>& quantities,
                      std::span<const Outcome> outcomes, unsigned threads) {
  share_covariates(readings.batch, quantities);
  const ExportWriter writer(ExportFormat::kCsv, value_names_of(readings.batch.rows), quantities);
  std::string text;
  writer.begin(text);
  file.write(text);

  const std::size_t rows = readings.accepted();
  std::vector<std::string> pieces(threads);
  for (std::size_t first = 0; first < rows; first += threads * kRowsInPiece) {
    parallel_for(pieces.size(), threads, [&](std::size_t piece) {
      const std::size_t start = first + piece * kRowsInPiece;
      pieces[piece] = write_piece(writer, readings, outcomes, start, std::min(rows, start + kRowsInPiece));
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
  text.clear();
  for (auto left = std::ranges::count(readings.rejected_at, rows); left > 0; --left) writer.write_rejected(text);
  file.write(text);
  file.finish();
}

}  // namespace crowdcal
