#include "server/cli/outcome_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/names.hpp"
#include "proto/text/time.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {
namespace {

constexpr TextTable::Align kRight = TextTable::Align::kRight;

std::string describe(const Fault& fault) {
  std::string text = "Faulty";
  if (fault.span.from_ms != kBeforeAll) text += " from " + format_time(fault.span.from_ms);
  if (fault.span.to_ms != kAfterAll) text += " until " + format_time(fault.span.to_ms);
  return text + ": " + fault.reason;
}

std::string remarks(const Calibration& calibration) {
  std::vector<std::string> parts;
  if (!calibration.reason.empty()) parts.push_back(calibration.reason);
  if (calibration.faults.size() == 1 && calibration.status != Status::kFaulty) {
    parts.push_back(describe(calibration.faults[0]));
  } else if (calibration.faults.size() > 1) {
    parts.push_back(fmt::format("Faulty in {} periods.", calibration.faults.size()));
  }
  if (calibration.periods.size() > 1) {
    parts.push_back(fmt::format("Calibrated afresh from {}.", format_time(calibration.periods.back().from_ms)));
  }
  if (calibration.periods.back().knots.size() > 1) parts.emplace_back("Drifts.");
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string describe(const HeldOutError& error, const std::string& unit) {
  return fmt::format("RMSE {} raw, {} calibrated{}{} ({})", rounded(error.rmse_before, 3), rounded(error.rmse_after, 3),
                     unit.empty() ? "" : ", in ", unit, counted(error.count, "pair"));
}

std::string colocation_table(const std::vector<Colocation>& colocations) {
  TextTable table({{"sensor"},
                   {"beside"},
                   {"hours", kRight},
                   {"values"},
                   {"slope", kRight},
                   {"intercept", kRight},
                   {"R2", kRight},
                   {"RMSE", kRight},
                   {"NRMSE %", kRight}});
  const auto add = [&](std::vector<std::string> cells, const Agreement& agreement) {
    for (const double figure :
         {agreement.slope, agreement.intercept, agreement.r_squared, agreement.rmse, agreement.nrmse_percent}) {
      cells.push_back(rounded(figure, 3));
    }
    table.add_row(cells);
  };
  for (const Colocation& colocation : colocations) {
    add({colocation.sensor, colocation.reference, std::to_string(colocation.hours), "raw"}, colocation.raw);
    add({"", "", "", "calibrated"}, colocation.calibrated);
  }
  return table.text("  ");
}

std::string section(std::string_view title, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("\n{}\n", title);
  for (const std::string& line : lines) text += fmt::format("  {}\n", printable(line));
  return text;
}

std::vector<std::string> advice_lines(const Advice& advice, const QuantitySettings& quantity) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view key, std::optional<double> supported, double used) {
    if (supported)
      lines.push_back(fmt::format("The data supports a {} of {:g}; this run used {:g}.", key, *supported, used));
  };
  add("distance_m", advice.distance_m, quantity.distance_m);
  add("window_s", advice.window_s, quantity.window_s);
  for (const SuggestedVisit& visit : advice.visits) {
    const std::size_t others = std::max<std::size_t>(visit.group.size(), 1) - 1;
    lines.push_back(fmt::format("Take {} to {}{}.", visit.sensor, visit.reference,
                                others == 0 ? "" : ", which also calibrates " + counted(others, "other sensor")));
  }
  return lines;
}

}  // namespace

std::string calibration_table(const Outcome& outcome, const QuantitySettings& quantity) {
  TextTable table({{"sensor"},
                   {"status"},
                   {"offset", kRight},
                   {"sd", kRight},
                   {"gain", kRight},
                   {"sd", kRight},
                   {"rendezvous", kRight},
                   {"hops", kRight},
                   {"remarks"}});
  std::vector<Status> statuses;
  for (const Calibration& calibration : outcome.calibrations) {
    statuses.push_back(calibration.status);
    const bool exact = calibration.status == Status::kReference;
    table.add_row({calibration.sensor, std::string(name_of(calibration.status)), rounded(calibration.latest().offset),
                   exact ? "" : rounded(calibration.offset_sd, 2), rounded(calibration.latest().gain),
                   exact ? "" : rounded(calibration.gain_sd, 2), std::to_string(calibration.rendezvous),
                   calibration.hops ? std::to_string(*calibration.hops) : "", remarks(calibration)});
  }
  return fmt::format("{}{}: raw = offset + gain x true\n\n{}\n{}, {}; {}: {}\n", printable(quantity.name),
                     quantity.unit.empty() ? "" : " (" + printable(quantity.unit) + ")", table.text(),
                     counted(outcome.readings, "reading"), counted(outcome.rendezvous, "rendezvous"),
                     counted(outcome.calibrations.size(), "sensor"), status_counts(statuses));
}

std::string evidence_text(const Outcome& outcome, const QuantitySettings& quantity) {
  const Evidence& evidence = outcome.evidence;
  std::vector<std::string> lines;
  if (evidence.held_out)
    lines.push_back("On rendezvous kept from the fit: " + describe(*evidence.held_out, quantity.unit));
  for (const LeftOutReference& left_out : evidence.references_left_out) {
    lines.push_back(fmt::format(
        "Against {}, left out: {}", left_out.reference,
        left_out.error ? describe(*left_out.error, quantity.unit) : "nothing else ties its neighbours to a reference"));
  }
  std::string text = section("Evidence", lines);
  if (!evidence.colocations.empty()) {
    text += "\nHourly means beside a reference (the US EPA's figures)\n" + colocation_table(evidence.colocations);
  }
  return text + section("Advice", advice_lines(outcome.advice, quantity));
}

void tell_remarks(const Outcome& outcome) {
  for (const std::string& note : outcome.notes) tell(outcome.quantity + ": " + note);
  for (const std::string& warning : outcome.warnings) warn(outcome.quantity + ": " + warning);
}

std::string status_counts(const std::vector<Status>& statuses) {
  std::vector<std::string> parts;
  for (const std::string_view name : kNames<Status>) {
    const auto count = std::ranges::count(statuses, *named<Status>(name));
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe(const Run& run) {
  if (!run.started_ms || !run.finished_ms) return fmt::format("Run {} is {}.", run.number, name_of(run.state));
  return fmt::format("Run {} {} at {}, after {:.1f} s.", run.number,
                     run.state == RunState::kDone ? "finished" : "failed", format_time(*run.finished_ms / 1000 * 1000),
                     static_cast<double>(*run.finished_ms - *run.started_ms) / 1000);
}

}  // namespace crowdcal
