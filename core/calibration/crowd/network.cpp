#include "core/calibration/crowd/network.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/support/parallel.hpp"

namespace crowdcal::crowd {
namespace {

// The model that the sensor is given last within the span, so that naming it late still covers the hardware's life.
std::string model_during(const Sensor& sensor, TimeSpan span) {
  const SensorFacts* facts = sensor.facts_at(span.to_ms - 1);
  return facts == nullptr ? "" : facts->model;
}

void add_instruments(const Campaign& campaign, std::uint32_t index, const Findings& findings,
                     std::map<std::string, std::uint32_t>& models, Network& network) {
  const Sensor& sensor = campaign.sensors[index];
  const bool is_reference = sensor.is_reference_for(campaign.settings.name);
  std::map<std::int64_t, bool> declared_at = {{kBeforeAll, true}};
  for (const std::int64_t jump_ms : findings.jumps_ms) declared_at[jump_ms] = false;
  const std::string* model = nullptr;
  for (const SensorFacts& facts : sensor.history) {
    const bool other_model = model != nullptr && !model->empty() && facts.model != *model;
    if (!is_reference && (facts.new_hardware || other_model)) declared_at[facts.from_ms] = true;
    model = &facts.model;
  }
  for (auto start = declared_at.begin(); start != declared_at.end(); ++start) {
    const auto next = std::next(start);
    const TimeSpan span{start->first, next == declared_at.end() ? kAfterAll : next->first};
    const std::uint32_t model_index = models.emplace(model_during(sensor, span), models.size()).first->second;
    network.instruments.push_back(
        {index, model_index, span, start->second, is_reference, findings.drifts && !is_reference});
  }
}

// Loops over a cell's members run several times faster when neighbouring cells are of one size, since the processor
// then foresees where they end. Sorting in batches keeps the memory that they read close together.
std::vector<std::uint32_t> in_batches_by_size(const Meetings& meetings) {
  constexpr std::size_t kBatch = 2048;
  std::vector<std::uint32_t> order(meetings.kinds.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t first = 0; first < order.size(); first += kBatch) {
    std::ranges::stable_sort(
        std::span(order).subspan(first, std::min(kBatch, order.size() - first)), {},
        [&](std::uint32_t meeting) { return meetings.start[meeting + 1] - meetings.start[meeting]; });
  }
  return order;
}

}  // namespace

Network build_network(const Campaign& campaign, std::span<const Findings> findings) {
  Network network;
  std::map<std::string, std::uint32_t> models;
  std::vector<std::uint32_t> first_instrument(campaign.sensors.size());
  for (const std::uint32_t sensor : order_by_name(campaign.sensors)) {
    first_instrument[sensor] = network.instruments.size();
    add_instruments(campaign, sensor, findings[sensor], models, network);
  }
  network.models = models.size();

  const Meetings& meetings = campaign.meetings;
  network.observations.reserve(meetings.attendances.size());
  const auto add_cell = [&](std::size_t meeting, auto belongs) {
    for (const Attendance& attendance : meetings.at(meeting)) {
      const Visit& visit = attendance.visit;
      const auto covers = [&](const Fault& fault) { return fault.span.contains(visit.time_ms); };
      std::uint32_t instrument = first_instrument[visit.sensor];
      while (!network.instruments[instrument].span.contains(visit.time_ms)) ++instrument;

      const Findings& found = findings[visit.sensor];
      if (std::ranges::any_of(found.faults, covers) || std::ranges::binary_search(found.clipped, &attendance) ||
          !belongs(instrument))
        continue;
      network.observations.push_back({&attendance, instrument, static_cast<std::uint32_t>(network.cells()),
                                      meetings.kinds[meeting], visit.calm_mean != visit.mean, visit.count,
                                      attendance.gap});
    }
    if (network.observations.size() < network.cell_start.back() + 2) {
      network.observations.resize(network.cell_start.back());
    } else {
      network.cell_start.push_back(network.observations.size());
    }
  };
  const std::vector<std::uint32_t> order = in_batches_by_size(meetings);
  for (const std::uint32_t meeting : order) {
    if (meetings.kinds[meeting] != MeetingKind::kSamePlace) add_cell(meeting, [](std::uint32_t) { return true; });
  }
  // Passing the same place later sharpens a link that exists, but never makes one.
  const Links& direct = network.direct_links =
      network.links([](const Observation& observation) { return is_direct(observation.kind); });
  for (const std::uint32_t meeting : order) {
    if (meetings.kinds[meeting] != MeetingKind::kSamePlace) continue;
    add_cell(meeting, [&](std::uint32_t instrument) {
      if (network.observations.size() == network.cell_start.back()) return direct.rendezvous[instrument] > 0;
      return direct.group[instrument] == direct.group[network.observations.back().instrument];
    });
  }

  network.all_links = network.links([](const Observation&) { return true; });

  std::vector<std::vector<std::pair<std::int64_t, std::uint32_t>>> timed(network.instruments.size());
  for (std::size_t index = 0; index < timed.size(); ++index) timed[index].reserve(network.all_links.rendezvous[index]);
  network.times_ms.reserve(network.observations.size());
  for (const Observation& observation : network.observations) {
    timed[observation.instrument].emplace_back(observation.visit().time_ms, network.times_ms.size());
    network.times_ms.push_back(observation.visit().time_ms);
  }
  parallel_for(timed.size(), campaign.options.threads, [&](std::size_t index) {
    std::ranges::sort(timed[index]);
    network.instruments[index].observations.reserve(timed[index].size());
    for (const auto& [time_ms, k] : timed[index]) network.instruments[index].observations.push_back(k);
  });
  return network;
}

}  // namespace crowdcal::crowd
