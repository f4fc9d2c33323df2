#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/data/basics.hpp"
#include "proto/text/number.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {

// What a CSV file of readings does not say for itself.
struct CsvOptions {
  struct Mapping {
    std::string name;    // `sensor`, `time`, `date`, `lat`, `lon`, `parameter`, or a value's name.
    std::string column;  // As the file has it.
  };

  std::string sensor;                // For rows that name none.
  std::optional<Position> position;  // For rows that have none.
  TimeStyle times;
  DecimalMark decimal = DecimalMark::kUnknown;
  std::vector<Mapping> columns;
  std::vector<std::string> skipped;
  std::vector<std::string> header;  // In place of a header that is wrong or absent.
  bool on_command_line = false;

  // An option as this user would pass it: "--zone UTC" or "?zone=UTC".
  std::string spell(std::string_view option, std::string_view value) const;
};

struct CsvOptionHelp {
  std::string_view name;
  std::string_view value;
  std::string_view help;
};

// Every option, under the name that it has both as a flag and as a query parameter.
std::span<const CsvOptionHelp> csv_option_list();

// From query parameters or flags, as names and values. An unknown name is refused.
Result<CsvOptions> parse_csv_options(std::span<const std::pair<std::string, std::string>> parameters);

}  // namespace crowdcal
