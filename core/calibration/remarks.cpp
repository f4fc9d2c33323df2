#include "core/calibration/remarks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace crowdcal {
namespace {

void warn_of_evidence(Outcome& outcome) {
  if (const auto& error = outcome.evidence.held_out; error && error->rmse_after >= error->rmse_before) {
    outcome.warnings.push_back(
        fmt::format("Calibrating does not beat the raw readings: on held-out meetings they differ by {:.3g} raw and "
                    "{:.3g} calibrated.",
                    error->rmse_before, error->rmse_after));
  }
  for (const auto& [reference, error] : outcome.evidence.references_left_out) {
    if (!error || error->rmse_after < error->rmse_before) continue;
    outcome.warnings.push_back(fmt::format(
        "Calibrating does not beat the raw readings at {}: left out, it is missed by {:.3g} raw and {:.3g} calibrated.",
        reference, error->rmse_before, error->rmse_after));
  }
}

}  // namespace

void name_those(const Outcome& outcome, std::string_view what, const std::function<bool(std::size_t)>& concerned,
                std::vector<std::string>& remarks) {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string_view> names;
  for (std::size_t sensor = 0; sensor < outcome.calibrations.size(); ++sensor) {
    if (concerned(sensor)) names.push_back(outcome.calibrations[sensor].sensor);
  }
  if (names.empty()) return;
  std::ranges::sort(names);
  const std::size_t more = names.size() - std::min(names.size(), kMostNames);
  names.resize(names.size() - more);
  remarks.push_back(
      fmt::format("{}: {}{}.", what, fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : ""));
}

void add_remarks(std::span<const TrackReport> reports, Outcome& outcome) {
  const std::vector<Calibration>& records = outcome.calibrations;
  const auto has_period = [&](auto kind) {
    return [&records, kind](std::size_t sensor) { return std::ranges::any_of(records[sensor].periods, kind); };
  };
  const auto has_faults = [&](bool reference) {
    return [&records, reference](std::size_t sensor) {
      return !records[sensor].faults.empty() && (records[sensor].periods[0].status == Status::kReference) == reference;
    };
  };
  name_those(
      outcome, "Readings outside the valid range were left out",
      [&](std::size_t sensor) { return reports[sensor].out_of_range > 0; }, outcome.notes);
  name_those(
      outcome, "Readings with a frozen position met nobody",
      [&](std::size_t sensor) { return reports[sensor].frozen_fixes > 0; }, outcome.notes);
  name_those(outcome, "Drift was followed, and has changed the gain by over 10%", has_period([](const Period& period) {
               return std::abs(period.knots.back().line.gain / period.knots.front().line.gain - 1) > 0.1;
             }),
             outcome.notes);

  name_those(outcome, "A sudden change started a new period",
             has_period([](const Period& period) { return !period.declared; }), outcome.warnings);
  name_those(outcome, "A reference was set aside for a period", has_faults(true), outcome.warnings);
  name_those(outcome, "Faulty, now or for a period", has_faults(false), outcome.warnings);
  name_those(
      outcome, "A stuck covariate was counted as missing",
      [&](std::size_t sensor) { return !reports[sensor].stuck_covariates.empty(); }, outcome.warnings);
  name_those(
      outcome, "Impossible values of a covariate were counted as missing",
      [&](std::size_t sensor) { return reports[sensor].impossible_covariates > 0; }, outcome.warnings);
  warn_of_evidence(outcome);
}

}  // namespace crowdcal
