#include "proto/outcomes.hpp"

#include <fmt/format.h>

#include <vector>

#include "proto/csv/field.hpp"
#include "proto/names.hpp"
#include "proto/records.hpp"
#include "proto/text/number.hpp"

namespace crowdcal {
namespace {

void append_row(std::string& out, const Calibration& calibration, const std::string& quantity) {
  const Line& line = calibration.latest();
  const bool linear = calibration.periods.back().covariates.empty();
  const Range fitted = calibration.fitted_range.value_or(Range{});
  append_csv_text(out, calibration.sensor);
  append_csv_text(out += ',', quantity);
  (out += ',') += name_of(calibration.status);
  for (const double number :
       {line.offset, line.gain, calibration.offset_sd, calibration.gain_sd, calibration.offset_gain_correlation,
        linear ? line.to_true(0) : kMissing, linear ? 1 / line.gain : kMissing, fitted.low, fitted.high,
        static_cast<double>(calibration.rendezvous), calibration.hops ? *calibration.hops : kMissing}) {
    append_number(out += ',', number);
  }
  append_csv_text(out += ',', calibration.reason);
  out += '\n';
}

}  // namespace

std::string encode_outcomes_json(std::span<const Outcome> outcomes, std::span<const QuantitySettings> quantities,
                                 std::int64_t computed_at_ms) {
  const RecordContext context{.computed_at_ms = computed_at_ms, .for_admin = true};
  std::vector<std::string> records;
  std::vector<std::string> reports;
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    for (const Calibration& calibration : outcomes[index].calibrations) {
      records.push_back(encode_record(calibration, quantities[index], context));
    }
    reports.push_back(encode_report(outcomes[index]));
  }
  return fmt::format("{{\"calibrations\":[\n{}\n],\"quantities\":[\n{}\n]}}\n", fmt::join(records, ",\n"),
                     fmt::join(reports, ",\n"));
}

std::string encode_outcomes_csv(std::span<const Outcome> outcomes) {
  std::string out =
      "sensor,quantity,status,offset,gain,offset_sd,gain_sd,offset_gain_correlation,intercept,slope,"
      "fitted_low,fitted_high,rendezvous,hops,reason\n";
  for (const Outcome& outcome : outcomes) {
    for (const Calibration& calibration : outcome.calibrations) append_row(out, calibration, outcome.quantity);
  }
  return out;
}

}  // namespace crowdcal
