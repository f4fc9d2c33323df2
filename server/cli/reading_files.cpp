#include "server/cli/reading_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "server/cli/files.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kErrorsShown = 5;

std::string describe(const RowError& error) {
  return fmt::format("row {}{}{}: {}", error.row, error.field.empty() ? "" : ", ", error.field, error.message);
}

}  // namespace

void ReadingFiles::add_to(Command command) {
  command.option("files", paths_, "Readings as CSV or JSON, plain or .gz; - for standard input")
      .value_name("FILE")
      .required();
  for (const CsvOptionHelp& option : csv_option_list()) {
    const std::string name(option.name);
    command.option("--" + name, flags_[name], std::string(option.help))
        .value_name(std::string(option.value))
        .group("Reading CSV");
  }
}

CsvOptions ReadingFiles::csv_options() const {
  std::vector<std::pair<std::string, std::string>> given;
  for (const auto& [name, values] : flags_) {
    for (const std::string& value : values) given.emplace_back(name, value);
  }
  CsvOptions options = or_stop(parse_csv_options(given));
  options.on_command_line = true;
  return options;
}

Decoded ReadingFiles::read(const std::string& path, const Settings& settings, unsigned threads) const {
  const CsvOptions csv = csv_options();
  const Vocabulary vocabulary(settings);
  const DecodeOptions options{.now_ms = wall_clock_ms(),
                              .sensor = csv.sensor,
                              .vocabulary = &vocabulary,
                              .limits = DecodeLimits::generous(),
                              .threads = threads};
  Decoded decoded = or_stop(decode_readings(InputFile(path).text(), options, csv), path);
  for (const std::string& note : decoded.notes) tell(fmt::format("{}: {}", path, note));
  report_bad_rows(path, decoded.accepted(), decoded.rejected(), decoded.errors);
  return decoded;
}

void report_bad_rows(const std::string& path, std::size_t accepted, std::size_t rejected,
                     const std::vector<RowError>& errors) {
  if (accepted == 0 && rejected > 0) {
    throw std::runtime_error(fmt::format("{}: no row could be read; {}", path, describe(errors[0])));
  }
  if (rejected > 0) {
    warn(fmt::format("{}: {} of {} could not be read{}:", path, fmt::group_digits(rejected),
                     counted(accepted + rejected, "row"), rejected > kErrorsShown ? ", starting with" : ""));
    for (std::size_t index = 0; index < std::min(kErrorsShown, errors.size()); ++index) {
      tell("  " + describe(errors[index]));
    }
  }
}

unsigned all_cores() { return std::max(1U, std::thread::hardware_concurrency()); }

}  // namespace crowdcal
