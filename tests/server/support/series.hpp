#pragma once

#include <bit>
#include <map>
#include <string>
#include <utility>

#include "core/data/readings.hpp"

namespace crowdcal {

// Every time, and every value that is present, bit for bit, by row and name.
inline std::map<std::pair<std::size_t, std::string>, std::uint64_t> exact_content(const Series& series) {
  std::map<std::pair<std::size_t, std::string>, std::uint64_t> content;
  for (std::size_t row = 0; row < series.size(); ++row) {
    const auto add = [&](const std::string& name, double value) {
      if (!std::isnan(value)) content[{row, name}] = std::bit_cast<std::uint64_t>(value);
    };
    content[{row, "time"}] = series.time_ms[row];
    add("lat", series.lat[row]);
    add("lon", series.lon[row]);
    for (const Column& column : series.columns) add(column.name, column.values[row]);
  }
  return content;
}

}  // namespace crowdcal
