#include "core/calibration/crowd/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/calibration/crowd/reference_faults.hpp"
#include "core/calibration/crowd/scales.hpp"
#include "core/calibration/remarks.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {

void add_doubts(const Campaign& campaign, const Fit& fit, std::span<const Findings> findings, Outcome& outcome) {
  if (const auto clipping =
          std::ranges::count_if(findings, [](const Findings& found) { return !found.clipped.empty(); })) {
    outcome.notes.push_back(fmt::format(
        "Readings clipped at a floor or a ceiling were left out of the fit, for {} of the sensors.", clipping));
  }
  if (const Meetings& meetings = campaign.meetings; meetings.dropped_visits > 0) {
    outcome.notes.push_back(
        fmt::format("The fit used a sample of {} of the {} visits in meetings. Raise max_visits to use more.",
                    meetings.attendances.size(), meetings.attendances.size() + meetings.dropped_visits));
  }
  for (std::size_t index = 0; index < campaign.settings.covariates.size() && outcome.readings > 0; ++index) {
    if (std::ranges::any_of(campaign.meetings.reports,
                            [&](const TrackReport& report) { return report.sent_covariate[index]; }))
      continue;
    outcome.warnings.push_back(fmt::format("No reading has the covariate {}, so nothing is corrected for it.",
                                           campaign.settings.covariates[index]));
  }
  name_those(
      outcome, "Meetings were left out in which a busy sensor contradicted everybody else",
      [&](std::size_t sensor) { return findings[sensor].misled_the_crowd; }, outcome.warnings);
  name_those(
      outcome, "Meetings were left out between pairs that disagreed while their other peers did not",
      [&](std::size_t sensor) { return findings[sensor].was_parted; }, outcome.notes);
  const std::vector<double> discord = discord_among_references(fit);
  if (const double worst = discord.empty() ? 0 : std::ranges::max(discord); worst > 0.1) {
    outcome.warnings.push_back(
        fmt::format("The references disagree with each other, by a standard deviation of {:.0f}%, and none can be "
                    "shown to be the wrong one. The error bars allow for it.",
                    100 * worst));
  }
  std::vector<double> changes;
  for (const Calibration& record : outcome.calibrations) {
    if (is_tied(record.status)) changes.push_back(record.latest().gain / record.periods[0].knots[0].line.gain);
  }
  if (const double change = median(changes); changes.size() >= 3 && std::abs(std::log(change)) > 0.25) {
    outcome.warnings.push_back(
        fmt::format("Most gains have changed together, by a factor of {:.2f}. If ageing does not explain that, check "
                    "the references.",
                    change));
  }
}

}  // namespace crowdcal::crowd
