#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/calibration.hpp"

namespace crowdcal {

enum class ExportFormat { kCsv, kGeoJson };

// Writes readings a piece at a time: sensor, time, position, the named values, and then QUANTITY_calibrated and
// QUANTITY_status for each quantity. Every call appends to `out`.
class ExportWriter {
 public:
  ExportWriter(ExportFormat format, std::vector<std::string> value_names, std::vector<QuantitySettings> quantities);

  void begin(std::string& out) const;
  // Rows [first, last) of one sensor. `calibrations` has its calibration for each quantity, and no null: see
  // prior_calibration().
  void write(std::string& out, std::string_view sensor, const Series& rows, std::size_t first, std::size_t last,
             std::span<const Calibration* const> calibrations);
  void write(std::string& out, std::string_view sensor, const Series& rows,
             std::span<const Calibration* const> calibrations) {
    write(out, sensor, rows, 0, rows.size(), calibrations);
  }
  // Holds the place of an input row that could not be read. CSV only.
  void write_rejected(std::string& out) const;
  void end(std::string& out) const;

 private:
  ExportFormat format_;
  std::vector<std::string> value_names_;
  std::vector<QuantitySettings> quantities_;
  std::vector<std::string> labels_;  // Of the values and the added columns, encoded, each with its comma before it.
  bool has_rows_ = false;
};

std::vector<std::string> value_names_of(const Series& rows);

}  // namespace crowdcal
