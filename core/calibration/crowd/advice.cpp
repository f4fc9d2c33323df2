#include "core/calibration/crowd/advice.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

double to_two_digits(double value) {
  const double step = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::round(value / step) * step;
}

// From a line of squared disagreement over separation, in units of the present setting: the separation at which the
// air's own differences equal the noise. The slope is taken a standard error steeper, and the answer within a factor
// of `most` of what was seen, so that thin data never advises a leap.
std::optional<double> separation_supported(const Moments& pairs, double most) {
  constexpr double kLeastPairs = 50;
  if (pairs.weight() < kLeastPairs || pairs.xx() < 1e-3 * pairs.weight() || pairs.yy() <= 0) return std::nullopt;
  const double slope = std::max(pairs.slope(), 0.0) + std::sqrt(pairs.unexplained() / pairs.weight() / pairs.xx());
  return std::clamp(pairs.intercept() / slope, 1 / most, most);
}

// Fields are smooth in space, so differences grow with the square of distance; in time they wander, in proportion.
void advise_sizes(const Fit& fit, const QuantitySettings& settings, Advice& advice) {
  const Network& network = fit.network();
  Moments by_distance;
  Moments by_time;
  for (std::size_t k = 1; k < network.observations.size(); k += 1 + 2 * (network.observations.size() / 400'000)) {
    const Observation& a = network.observations[k - 1];
    const Observation& b = network.observations[k];
    const Comparison& one = fit.comparisons()[k - 1];
    const Comparison& other = fit.comparisons()[k];
    const bool is_short = a.kind == MeetingKind::kRendezvous || a.kind == MeetingKind::kSamePlace;
    if (a.cell != b.cell || !is_short || one.is_outlier() || other.is_outlier()) continue;
    const double disagreement = square(one.own - other.own) / one.shape;
    if (a.kind == MeetingKind::kRendezvous) {
      by_distance.add(short_distance_m2(a.visit().position, b.visit().position) / square(settings.distance_m),
                      disagreement);
    }
    if (!a.visit().still && !b.visit().still) {
      by_time.add(static_cast<double>(std::abs(a.visit().time_ms - b.visit().time_ms)) / (1000 * settings.window_s),
                  disagreement);
    }
  }
  if (const auto area = separation_supported(by_distance, 9))
    advice.distance_m = to_two_digits(settings.distance_m * std::sqrt(*area));
  if (const auto windows = separation_supported(by_time, 6))
    advice.window_s = to_two_digits(settings.window_s * *windows);
}

}  // namespace

Advice give_advice(const Campaign& campaign, const Fit& fit, std::span<const Calibration> calibrations) {
  Advice advice;
  advise_sizes(fit, campaign.settings, advice);

  const Network& network = fit.network();
  const std::vector<TrackReport>& reports = campaign.meetings.reports;
  const auto status_of = [&](std::uint32_t instrument) {
    return calibrations[network.instruments[instrument].sensor].status;
  };
  // Tying one member of a relative group ties them all. An uncalibrated sensor needs a visit of its own.
  const Links links = fit.outline().links([&](const Observation& observation) {
    return is_direct(observation.kind) && status_of(observation.instrument) == Status::kRelative;
  });
  std::map<std::uint32_t, std::vector<std::uint32_t>> groups;
  std::vector<std::uint32_t> references;
  for (std::uint32_t index = 0; index < network.instruments.size(); ++index) {
    const std::uint32_t sensor = network.instruments[index].sensor;
    if (network.instruments[index].span.to_ms != kAfterAll || !reports[sensor].last_position.is_fix()) continue;
    if (status_of(index) == Status::kReference) references.push_back(sensor);
    if (status_of(index) == Status::kRelative || status_of(index) == Status::kUncalibrated)
      groups[links.group[index]].push_back(sensor);
  }
  if (references.empty()) return advice;

  for (const auto& [name, group] : groups) {
    SuggestedVisit visit;
    std::pair easiest{true, kInfinity};  // A sensor that moves anyway, and then the shortest way.
    for (const std::uint32_t sensor : group) {
      visit.group.push_back(campaign.sensors[sensor].name);
      for (const std::uint32_t reference : references) {
        const std::pair effort{reports[sensor].still_days == reports[sensor].days,
                               distance_m(reports[sensor].last_position, reports[reference].last_position)};
        if (effort >= easiest) continue;
        easiest = effort;
        visit.sensor = campaign.sensors[sensor].name;
        visit.reference = campaign.sensors[reference].name;
      }
    }
    advice.visits.push_back(std::move(visit));
  }
  return advice;
}

}  // namespace crowdcal::crowd
