#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/basics.hpp"

namespace crowdcal {

struct Column {
  std::string name;
  std::vector<double> values;  // kMissing where a row has none.
};

// Readings by column. Every vector has one entry for each row.
struct Series {
  std::vector<std::int64_t> time_ms;
  std::vector<double> lat;  // Both kMissing where a row has no position.
  std::vector<double> lon;
  std::vector<Column> columns;

  std::size_t size() const { return time_ms.size(); }
  const Column* find(std::string_view name) const;
  // The column of that name, which is added, all missing, if there is none.
  Column& column(std::string_view name);
  // Adds rows [first, last) of `other`, matching columns by name.
  void append(const Series& other, std::size_t first, std::size_t last);
  void append(const Series& other) { append(other, 0, other.size()); }
};

// Readings of any sensors, in the order in which they were sent. Every wire format decodes into this.
struct Batch {
  std::vector<std::string> sensor_names;  // Distinct.
  std::vector<std::uint32_t> sensor;      // For each row, an index into `sensor_names`.
  Series rows;
};

// Sorts one sensor's rows by time and leaves one row for each time. Later rows replace earlier ones name by name,
// `lat` and `lon` together, and a missing value erases nothing.
void settle(Series& series);

// The rows of each of the batch's `sensor_names`, in the order sent, without the columns that it never filled.
std::vector<Series> split_by_sensor(const Batch& batch);

}  // namespace crowdcal
