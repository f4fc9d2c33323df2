#include "core/calibration/crowd/network.hpp"

#include <algorithm>
#include <map>

#include "core/support/keyed.hpp"
#include "core/support/parallel.hpp"
#include "core/support/runs.hpp"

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
  std::vector<std::uint32_t> order;
  order.reserve(meetings.kinds.size());
  std::vector<Keyed> batch;
  for (std::size_t meeting = 0; meeting < meetings.kinds.size(); ++meeting) {
    batch.push_back({meetings.at(meeting).size(), meeting});
    if (batch.size() < kBatch && meeting + 1 < meetings.kinds.size()) continue;
    sort_by_key(batch);
    for (const Keyed& next : batch) order.push_back(next.index);
    batch.clear();
  }
  return order;
}

// What the lists by instrument need of an observation. Dealing these out in one pass is several times quicker than
// fetching each from wherever it lies.
struct Entry {
  std::int64_t time_ms = 0;
  std::uint32_t observation = 0;
  std::uint32_t stay = 0;  // 0 for none.

  auto operator<=>(const Entry&) const = default;
};

// Gives the instrument its observations in order of time, and returns its long stays.
std::vector<std::vector<std::uint32_t>> put_in_order(std::vector<Entry>& entries, Instrument& instrument) {
  std::ranges::sort(entries);
  instrument.observations.reserve(entries.size());
  for (const Entry& entry : entries) instrument.observations.push_back(entry.observation);
  std::erase_if(entries, [](const Entry& entry) { return entry.stay == 0; });
  std::vector<std::vector<std::uint32_t>> stays;
  for_each_run(entries, std::mem_fn(&Entry::stay), [&](std::span<const Entry> stay) {
    if (stay.size() <= 2) return;
    stays.emplace_back();
    for (const Entry& entry : stay) stays.back().push_back(entry.observation);
  });
  return stays;
}

// `stays` has one for each observation.
void list_by_instrument(Network& network, std::span<const std::uint32_t> stays, unsigned threads) {
  std::vector<std::size_t> counts(network.instruments.size());
  for (const Observation& observation : network.observations) ++counts[observation.instrument];
  std::vector<std::vector<Entry>> entries(counts.size());
  for (std::size_t index = 0; index < counts.size(); ++index) entries[index].reserve(counts[index]);
  for (std::uint32_t k = 0; k < network.observations.size(); ++k)
    entries[network.observations[k].instrument].push_back({network.times_ms[k], k, stays[k]});
  std::vector<std::vector<std::vector<std::uint32_t>>> long_stays(counts.size());
  parallel_for(counts.size(), threads, [&](std::size_t index) {
    long_stays[index] = put_in_order(entries[index], network.instruments[index]);
  });
  for (auto& own : long_stays) std::ranges::move(own, std::back_inserter(network.long_stays));
}

void number_days(Network& network) {
  using Known = std::pair<std::int64_t, std::uint32_t>;  // A day, and its index.
  std::vector<std::vector<Known>> known(2 * network.instruments.size());
  for (std::size_t k = 0; k < network.observations.size(); ++k) {
    Observation& observation = network.observations[k];
    std::vector<Known>& own = known[2 * observation.instrument + observation.scope()];
    const std::int64_t day = day_of(network.times_ms[k]);
    auto found =
        !own.empty() && own.back().first == day ? own.end() - 1 : std::ranges::lower_bound(own, day, {}, &Known::first);
    if (found == own.end() || found->first != day) {
      found = own.insert(found, {day, network.days.size()});
      network.days.push_back({observation.instrument, static_cast<std::uint32_t>(observation.scope())});
    }
    observation.day = found->second;
  }
}

Links direct_links_of(const Network& network) {
  return network.links([](const Observation& observation) { return is_direct(observation.kind); });
}

Links all_links_of(const Network& network) {
  return network.links([](const Observation&) { return true; });
}

}  // namespace

bool Findings::admits(const Attendance& attendance) const {
  return std::ranges::none_of(faults,
                              [&](const Fault& fault) { return fault.span.contains(attendance.visit.time_ms); }) &&
         !std::ranges::binary_search(clipped, &attendance) && !std::ranges::binary_search(unheard, &attendance);
}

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
  std::vector<std::uint32_t> stays;
  stays.reserve(meetings.attendances.size());
  network.times_ms.reserve(meetings.attendances.size());
  network.observations.reserve(meetings.attendances.size());
  network.cell_start.reserve(meetings.start.size());
  // Most sensors need none of the searches below.
  std::vector<char> is_plain(findings.size());
  for (std::size_t sensor = 0; sensor < findings.size(); ++sensor) {
    is_plain[sensor] = static_cast<char>(findings[sensor].admits_all() &&
                                         network.instruments[first_instrument[sensor]].span.to_ms == kAfterAll);
  }
  const auto add_cell = [&](std::size_t meeting, auto belongs) {
    for (const Attendance& attendance : meetings.at(meeting)) {
      const Visit& visit = attendance.visit;
      std::uint32_t instrument = first_instrument[visit.sensor];
      if (is_plain[visit.sensor] == 0) {
        if (!findings[visit.sensor].admits(attendance)) continue;
        while (!network.instruments[instrument].span.contains(visit.time_ms)) ++instrument;
      }
      if (!belongs(instrument)) continue;
      network.times_ms.push_back(visit.time_ms);
      stays.push_back(attendance.stay);
      network.observations.push_back({&attendance, instrument, static_cast<std::uint32_t>(network.cells()),
                                      meetings.kinds[meeting], visit.calm_mean != visit.mean, visit.count,
                                      attendance.gap});
    }
    if (network.observations.size() < network.cell_start.back() + 2) {
      network.observations.resize(network.cell_start.back());
      network.times_ms.resize(network.cell_start.back());
      stays.resize(network.cell_start.back());
    } else {
      network.cell_start.push_back(network.observations.size());
    }
  };
  const std::vector<std::uint32_t> order = in_batches_by_size(meetings);
  for (const std::uint32_t meeting : order) {
    if (meetings.kinds[meeting] != MeetingKind::kSamePlace) add_cell(meeting, [](std::uint32_t) { return true; });
  }
  // Passing the same place later sharpens a link that exists, but never makes one.
  const Links& direct = network.direct_links = direct_links_of(network);
  for (const std::uint32_t meeting : order) {
    if (meetings.kinds[meeting] != MeetingKind::kSamePlace) continue;
    add_cell(meeting, [&](std::uint32_t instrument) {
      if (network.observations.size() == network.cell_start.back()) return direct.rendezvous[instrument] > 0;
      return direct.group[instrument] == direct.group[network.observations.back().instrument];
    });
  }

  side_by_side(campaign.options.threads,
               {[&] { list_by_instrument(network, stays, campaign.options.threads); }, [&] { number_days(network); },
                [&] { network.all_links = all_links_of(network); }});
  return network;
}

Network network_over(const Network& whole, std::span<const std::uint32_t> cells, unsigned threads) {
  Network network{.models = whole.models, .days = whole.days};
  for (const auto& [sensor, model, span, declared, is_reference, drifts, observations] : whole.instruments)
    network.instruments.push_back({sensor, model, span, declared, is_reference, drifts});
  std::vector<std::uint32_t> stays;
  for (const std::uint32_t cell : cells) {
    for (std::uint32_t k = whole.cell_start[cell]; k < whole.cell_start[cell + 1]; ++k) {
      network.observations.push_back(whole.observations[k]);
      network.observations.back().cell = network.cells();
      network.times_ms.push_back(whole.times_ms[k]);
      stays.push_back(whole.observations[k].attendance->stay);
    }
    network.cell_start.push_back(network.observations.size());
  }
  side_by_side(threads, {[&] { list_by_instrument(network, stays, threads); },
                         [&] { network.all_links = all_links_of(network); },
                         [&] { network.direct_links = direct_links_of(network); }});
  return network;
}

}  // namespace crowdcal::crowd
