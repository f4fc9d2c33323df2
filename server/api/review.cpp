#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "proto/answers.hpp"
#include "proto/report/report.hpp"
#include "proto/text/time.hpp"
#include "server/api/chosen_run.hpp"
#include "server/api/download.hpp"
#include "server/api/pages.hpp"
#include "server/store/stored_readings.hpp"

namespace crowdcal {
namespace {

// The one that ?quantity= names, or else the campaign's first.
Result<QuantitySettings, ApiError> chosen_quantity(const Call& call, const CampaignSnapshot& snapshot) {
  const std::optional<std::string> name = call.parameter("quantity");
  for (const QuantitySettings& quantity : snapshot.setup->settings.quantities) {
    if (!name || quantity.name == *name) return quantity;
  }
  return std::unexpected(name ? no_such_quantity(*name) : ApiError{404, "The campaign has no quantities."});
}

std::vector<Calibration> calibrations_of(const CampaignSnapshot& snapshot, const QuantitySettings& quantity) {
  std::vector<Calibration> calibrations;
  calibrations.reserve(snapshot.sensors.size());
  for (const CampaignSnapshot::Entry& entry : snapshot.sensors) {
    calibrations.push_back(AppliedCalibration(snapshot.results, *entry.sensor, quantity).get());
  }
  return calibrations;
}

Result<std::shared_ptr<const Review>, ApiError> review_for(const Call& call) {
  if (auto problem = call.refuse_parameters_but({"quantity"})) return std::unexpected(*problem);
  const std::int64_t edits = call.campaign->state.lock()->edits;
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign);
  const Result<QuantitySettings, ApiError> quantity = chosen_quantity(call, snapshot);
  if (!quantity) return std::unexpected(quantity.error());
  const auto result = snapshot.results.find(quantity->name);
  const std::int64_t run = result == snapshot.results.end() ? 0 : result->second->run;
  const std::tuple key(snapshot.campaign_id, quantity->name, run, edits, snapshot.sensors.size());

  if (!call.pages->review_places.try_acquire()) return std::unexpected(too_busy());
  const auto give_back = [](std::counting_semaphore<>* places) { places->release(); };
  const std::unique_ptr<std::counting_semaphore<>, decltype(give_back)> place(&call.pages->review_places);
  // Held throughout, so that requests that come together share the work.
  const auto last = call.pages->last_review.lock();
  if (last->key != key) {
    Review review{calibrations_of(snapshot, *quantity)};
    // Before a run nobody has calibrated peers.
    const Meetings meetings = run == 0 ? Meetings{}
                                       : collect_meetings(StoredReadings(call.store, snapshot), snapshot.copy_sensors(),
                                                          *quantity, {.threads = std::thread::hardware_concurrency()});
    review.encounters = review_encounters(meetings, review.calibrations, *quantity);
    *last = {key, std::make_shared<Review>(std::move(review))};
  }
  return last->review;
}

// The start of the 24 hours that end with the newest reading's, where a clock that runs ahead does not count.
std::int64_t latest_day_from_ms(Campaign& campaign) {
  const std::int64_t now_ms = wall_clock_ms();
  std::int64_t newest_ms = kBeforeAll;
  const auto state = campaign.state.lock();
  for (const auto& [name, member] : state->members) newest_ms = std::max(newest_ms, member.activity.newest_reading_ms);
  return (floor_divide(newest_ms == kBeforeAll ? now_ms : std::min(newest_ms, now_ms), kHourMs) + 1) * kHourMs - kDayMs;
}

}  // namespace

Answer get_peers(Call& call) {
  const Result<std::shared_ptr<const Review>, ApiError> review = review_for(call);
  if (!review) return review.error();
  const std::vector<Calibration>& sensors = (*review)->calibrations;
  const auto found = std::ranges::find(sensors, call.argument("sensor"), &Calibration::sensor);
  if (found == sensors.end()) return no_such_sensor(call.argument("sensor"));
  return json_response(encode_peers((*review)->encounters[found - sensors.begin()]));
}

Answer get_network(Call& call) {
  const Result<std::shared_ptr<const Review>, ApiError> review = review_for(call);
  if (!review) return review.error();
  return json_response(encode_network((*review)->calibrations, (*review)->encounters));
}

Answer get_map(Call& call) {
  if (auto problem = call.refuse_parameters_but({"quantity", "from"})) return *problem;
  const Result<Download, ApiError> asked = download_of(call);
  if (!asked) return asked.error();
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign);
  const Result<QuantitySettings, ApiError> quantity = chosen_quantity(call, snapshot);
  if (!quantity) return quantity.error();
  const std::int64_t from_ms = call.parameter("from") ? asked->span.from_ms : latest_day_from_ms(*call.campaign);
  return json_response(encode_hourly_map(hourly_map(StoredReadings(call.store, snapshot), snapshot.copy_sensors(),
                                                    calibrations_of(snapshot, *quantity), *quantity, from_ms)));
}

Answer get_report(Call& call) {
  const std::int64_t number = number_in(call.argument("run"));
  const std::optional<RunDetails> details = find_run(call.store, *call.campaign, number);
  if (!details) return no_such_run(call.argument("run"));
  const std::optional<RunResults> run = load_results(call.store, *call.campaign, number);
  if (!run) return has_no_results(details->run);

  std::vector<Outcome> outcomes = read_run(encode_run(details->run, details->reports)).outcomes;
  if (outcomes.empty())
    return ApiError{409, fmt::format("Run {} calibrated no quantity, so it has no report.", number)};
  std::vector<QuantitySettings> quantities;
  for (Outcome& outcome : outcomes) {
    const auto quantity = std::ranges::find(run->quantities, outcome.quantity, &QuantitySettings::name);
    quantities.push_back(quantity == run->quantities.end() ? QuantitySettings{.name = outcome.quantity} : *quantity);
    if (quantity == run->quantities.end()) continue;
    for (const auto& [sensor, calibration] : run->results.at(outcome.quantity)->by_sensor) {
      outcome.calibrations.push_back(calibration);
    }
    std::ranges::sort(outcome.calibrations, {}, &Calibration::sensor);
  }
  return http::Response{
      .content_type = "text/html; charset=utf-8",
      .body = report_html(fmt::format("Calibration report: {}, run {}", call.campaign->name, number),
                          details->run.finished_ms.value_or(0), outcomes, quantities),
      .headers = {{"Cache-Control", "no-store"}, {"Content-Security-Policy", std::string(kReportPolicy)}}};
}

}  // namespace crowdcal
