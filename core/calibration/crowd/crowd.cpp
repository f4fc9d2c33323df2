#include "core/calibration/crowd/crowd.hpp"

#include <algorithm>

#include "core/calibration/crowd/advice.hpp"
#include "core/calibration/crowd/changes.hpp"
#include "core/calibration/crowd/doubts.hpp"
#include "core/calibration/crowd/evidence.hpp"
#include "core/calibration/crowd/faults.hpp"
#include "core/calibration/crowd/flat_values.hpp"
#include "core/calibration/crowd/records.hpp"
#include "core/calibration/crowd/reference_faults.hpp"
#include "core/calibration/crowd/sway.hpp"
#include "core/calibration/remarks.hpp"
#include "core/support/parallel.hpp"

namespace crowdcal::crowd {
namespace {

// A liar makes references look wrong, a wrong reference makes sensors look wrong, and a faulty sensor looks as if it
// jumped or drifted. So each kind of trouble is looked for only in a fit that is clear of the kinds before it.
bool find_trouble(const Fit& fit, bool is_last_look, std::span<Findings> findings) {
  bool found = find_sway_over_references(fit, findings) || find_faulty_references(fit, findings);
  if (found && !is_last_look) return true;
  const Changes changes(fit);
  found = found || find_unsteady_hub(fit, changes, findings) || find_faulty_sensors(fit, findings) ||
          find_sway_over_sensors(fit, findings);
  if (found && !is_last_look) return true;
  const bool jumped = !found && changes.find_jumps(findings);
  return ((!jumped || is_last_look) && changes.find_drift(findings)) || jumped || found;
}

// What was found of the others while a liar had a say is void. And once, when a reference turns out to be wrong, its
// busiest visitor is heard again, since that may be why it was contradicted.
void reopen_cases(const Fit& fit, std::span<const Findings> before, std::span<const Findings> flat_values,
                  bool& may_pardon, std::span<Findings> findings) {
  const auto misleaders = [](std::span<const Findings> all) {
    return std::ranges::count_if(all, &Findings::misled_the_crowd);
  };
  const bool is_exposed = misleaders(findings) > misleaders(before);
  const bool is_pardoned =
      may_pardon && misleaders(before) > 0 &&
      std::ranges::any_of(fit.network().instruments, [&](const Instrument& one) {
        return one.is_reference && findings[one.sensor].faults.size() > before[one.sensor].faults.size();
      });
  may_pardon = may_pardon && !is_pardoned;
  for (std::size_t sensor = 0; sensor < findings.size(); ++sensor) {
    if (findings[sensor].misled_the_crowd ? is_pardoned : is_exposed) findings[sensor] = flat_values[sensor];
  }
}

std::unique_ptr<Fit> fit_until_clean(const Campaign& campaign, std::vector<Findings>& findings) {
  constexpr int kMostFits = 12;
  campaign.options.report("fitting", 0);
  auto fit = std::make_unique<Fit>(campaign, findings);
  bool found = find_flat_values(*fit, findings);
  const std::vector<Findings> flat_values = findings;
  bool may_pardon = true;
  for (int fits = 1;; ++fits) {
    if (found) {
      fit.reset();
      fit = std::make_unique<Fit>(campaign, findings);
    }
    fit->converge();
    campaign.options.report("fitting", 1 - 1.0 / (fits + 1));
    if (fits == kMostFits || campaign.options.stop.stop_requested()) return fit;
    const std::vector<Findings> before = findings;
    found = find_trouble(*fit, fits + 1 == kMostFits, findings);
    if (!found) return fit;
    if (fits + 3 < kMostFits) reopen_cases(*fit, before, flat_values, may_pardon, findings);
  }
}

}  // namespace

Outcome calibrate_crowd(const ReadingSource& source, std::span<const Sensor> sensors, const QuantitySettings& settings,
                        const RunOptions& options) {
  Outcome outcome{.quantity = settings.name};
  const Meetings meetings = collect_meetings(source, sensors, settings, options);
  for (const TrackReport& report : meetings.reports) outcome.readings += report.readings;
  outcome.rendezvous = std::ranges::count_if(meetings.kinds, is_direct) + meetings.dropped_rendezvous;

  const Campaign campaign{sensors, settings, meetings, options};
  std::vector<Findings> findings(sensors.size());
  const std::unique_ptr<Fit> fit = fit_until_clean(campaign, findings);
  if (options.stop.stop_requested()) return outcome;

  options.report("checking", 0);
  const std::vector<Verdict> verdicts = judge(campaign, *fit);
  const std::vector<std::optional<Line>> scales = settle_scales(*fit, verdicts, settings);
  options.report("checking", 0.5);
  side_by_side(options.threads, {[&] { outcome.evidence = gather_evidence(campaign, *fit, scales); },
                                 [&] {
                                   outcome.calibrations = write_records(campaign, *fit, findings, verdicts, scales);
                                   outcome.advice = give_advice(campaign, *fit, outcome.calibrations);
                                 }});
  add_remarks(meetings.reports, outcome);
  add_doubts(campaign, *fit, findings, outcome);
  options.report("checking", 1);
  return outcome;
}

}  // namespace crowdcal::crowd
