#include "core/calibration/paper/published.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/calibration/baselines/completion.hpp"
#include "core/calibration/baselines/multi_hop.hpp"
#include "core/calibration/paper/informed.hpp"
#include "core/calibration/paper/records.hpp"
#include "core/calibration/paper/tuning.hpp"
#include "core/calibration/remarks.hpp"

namespace crowdcal {
namespace {

// Each of these is empty if all is well.
std::string fault_in_settings(const QuantitySettings& settings) {
  if (!needs_datasheet(settings.method)) return "";
  if (!settings.datasheet) {
    return fmt::format(
        R"(This method needs the sensors' mean offset and gain. Add "datasheet": {{"offset": ..., "gain": ...}} to the )"
        "quantity's settings, or use {} or auto, which need none.",
        needs_dictionary(settings.method) ? "spin-cal" : "in-cal");
  }
  if (settings.datasheet->offset >= 0) return "";
  return "The datasheet's offset is negative, and this method allows no negative offset. Use auto or multi-hop.";
}

std::string fault_in_signs(const GatheredMatrix& gathered, std::span<const Sensor> sensors, Method method) {
  if (method == Method::kMultiHop || gathered.lowest.value >= 0) return "";
  return fmt::format(
      R"(This method takes no negative readings, but {} read {:.6g}. Use auto or multi-hop, or leave such readings out )"
      R"(with "valid_range": [0, null].)",
      sensors[gathered.lowest.sensor].name, gathered.lowest.value);
}

void check_cover(const SensedMatrix& matrix, Outcome& outcome) {
  const std::size_t uncovered = std::ranges::count(matrix.dictionary_rows, AtomTable::kNoRow);
  if (uncovered == 0) return;
  const std::string fact =
      fmt::format("The dictionary does not cover the readings: {} of {} visited cells have no row within distance_m.",
                  uncovered, matrix.rows());
  if (2 * uncovered > matrix.rows()) {
    outcome.failure = fact + " Check its lat and lon, add rows, or do without it to get the built-in dictionary.";
  } else {
    outcome.warnings.push_back(fact + " These count only as rendezvous.");
  }
}

Priors settle_priors(const SensedMatrix& matrix, const QuantitySettings& settings, const RunOptions& options,
                     std::vector<std::string>& notes) {
  Priors priors{.datasheet = settings.datasheet, .unit_gain = settings.response == Response::kOffset};
  OpenChoices open;
  if (needs_datasheet(settings.method)) {
    priors.mu = settings.mu.value_or(0);
    open.mu = !settings.mu;
  }
  if (needs_dictionary(settings.method)) {
    priors.lambda = settings.lambda.value_or(0);
    priors.atoms = std::min<std::size_t>(settings.atoms.value_or(1), matrix.dictionary->atoms);
    open.lambda = !settings.lambda;
    open.atoms = !settings.atoms;
    if (settings.dictionary == nullptr) {
      notes.push_back(fmt::format("The dictionary is the built-in one: a constant and {} Gaussian bumps.",
                                  matrix.dictionary->atoms - 1));
    }
  }
  priors = choose_priors(matrix, priors, open, options);
  if (open.atoms) notes.push_back(fmt::format("Held-out error chose atoms = {}.", priors.atoms));
  if (open.lambda) notes.push_back(fmt::format("Held-out error chose lambda = {:.3g}.", priors.lambda));
  if (open.mu) notes.push_back(fmt::format("Held-out error chose mu = {:.3g}.", priors.mu));
  return priors;
}

void warn_of_unused_settings(const QuantitySettings& settings, std::span<const Sensor> sensors, Outcome& outcome) {
  if (!settings.covariates.empty())
    outcome.warnings.emplace_back("This method ignores covariates. Only auto fits them.");
  for (const auto& [name, confidence] : settings.confidence) {
    if (std::ranges::find(sensors, name, &Sensor::name) != sensors.end()) continue;
    outcome.warnings.push_back(fmt::format("A confidence is given for {}, but no sensor has that name.", name));
  }
}

}  // namespace

MatrixFit fit_published(Method method, const SensedMatrix& matrix, const Priors& priors, const RunOptions& options) {
  if (method == Method::kMultiHop) return fit_multi_hop(matrix, priors);
  if (method == Method::kCompletion) return fit_completion(matrix, priors, options);
  return fit_informed(matrix, priors, {.stop = options.stop, .threads = options.threads});
}

Outcome calibrate_published(const ReadingSource& source, std::span<const Sensor> sensors,
                            const QuantitySettings& settings, const RunOptions& options) {
  Outcome outcome{.quantity = settings.name, .failure = fault_in_settings(settings)};
  if (!outcome.failure.empty()) return outcome;
  const GatheredMatrix gathered = gather_matrix(source, sensors, settings, needs_dictionary(settings.method), options);
  outcome.failure = fault_in_signs(gathered, sensors, settings.method);
  if (needs_dictionary(settings.method)) check_cover(gathered.matrix, outcome);
  if (!outcome.failure.empty()) return outcome;

  const Priors priors = settle_priors(gathered.matrix, settings, options, outcome.notes);
  options.report("fitting", 0);
  const MatrixFit fit = fit_published(settings.method, gathered.matrix, priors, options);
  options.report("fitting", 1);
  if (!fit.converged) outcome.warnings.emplace_back("The fit had not settled when it reached its limit of iterations.");
  warn_of_unused_settings(settings, sensors, outcome);
  outcome.calibrations = published_records(gathered, fit, priors, sensors, settings);
  outcome.rendezvous = gathered.rendezvous;
  for (const TrackReport& report : gathered.reports) outcome.readings += report.readings;
  add_remarks(gathered.reports, outcome);
  return outcome;
}

}  // namespace crowdcal
