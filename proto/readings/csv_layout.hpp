#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/csv/table.hpp"
#include "proto/readings/decode.hpp"

namespace crowdcal {

// What each column of a file of readings is for.
struct CsvLayout {
  struct Use {
    std::size_t column = 0;
    std::string name;
    bool numeric = false;  // Its first rows are mostly numbers, so that text in it is a fault.
    DecimalMark decimal = DecimalMark::kUnknown;
  };

  CsvTable table;
  CsvOptions options;  // As given, with what the file itself shows of its zone and its order of dates.
  std::vector<Use> uses;
  std::size_t time = 0;
  std::optional<std::size_t> date;  // Where the time's column has only the clock.

  // In long form a row has one value, and a parameter that names it.
  std::optional<std::size_t> parameter;
  Use value;

  std::vector<std::string> notes;

  // `joined` holds the text if it has to be put together.
  std::string_view time_text(const CsvRows& row, std::string& joined) const;
  // The name that the options give to a column or a parameter, which is empty if they skip it.
  std::string_view renamed(std::string_view name) const;
};

Result<CsvLayout> find_layout(std::string_view text, const DecodeOptions& decode, const CsvOptions& options);

}  // namespace crowdcal
