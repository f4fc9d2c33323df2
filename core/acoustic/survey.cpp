#include "core/acoustic/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "core/acoustic/algebra.hpp"

namespace crowdcal::acoustic {
namespace {

struct Heard {
  std::size_t microphone = 0;
  std::int64_t time_ns = 0;
};
using Table = std::vector<std::vector<Heard>>;  // By event.

// Sorts the distinct names into `names`, and returns each arrival's index there.
std::vector<std::size_t> index_names(std::span<const Arrival> arrivals, std::string Arrival::* field,
                                     std::vector<std::string>& names) {
  std::unordered_map<std::string_view, std::size_t> places;
  std::vector<const std::size_t*> slots;
  slots.reserve(arrivals.size());
  for (const Arrival& arrival : arrivals) slots.push_back(&places[arrival.*field]);
  for (const auto& [name, place] : places) names.emplace_back(name);
  std::ranges::sort(names);
  for (std::size_t place = 0; place < names.size(); ++place) places[names[place]] = place;
  std::vector<std::size_t> indices(slots.size());
  std::ranges::transform(slots, indices.begin(), [](const std::size_t* slot) { return *slot; });
  return indices;
}

Table table_of(std::span<const Arrival> arrivals, Survey& survey) {
  const std::vector<std::size_t> events = index_names(arrivals, &Arrival::event, survey.event_names);
  const std::vector<std::size_t> microphones = index_names(arrivals, &Arrival::microphone, survey.microphone_names);
  Table table(survey.event_names.size());
  for (std::size_t i = arrivals.size(); i-- > 0;) table[events[i]].push_back({microphones[i], arrivals[i].time_ns});
  for (std::vector<Heard>& row : table) {
    std::ranges::stable_sort(row, {}, &Heard::microphone);
    const auto repeats = std::ranges::unique(row, [&](const Heard& kept, const Heard& other) {
      survey.replaced += kept.microphone == other.microphone && kept.time_ns != other.time_ns ? 1 : 0;
      return kept.microphone == other.microphone;
    });
    row.erase(repeats.begin(), repeats.end());
  }
  return table;
}

using Times = std::vector<std::optional<std::int64_t>>;

Times median_event_times(const Table& table, const Times& clocks) {
  Times times(table.size());
  for (std::size_t event = 0; event < table.size(); ++event) {
    std::vector<std::int64_t> known;
    for (const auto& [microphone, time_ns] : table[event]) {
      if (clocks[microphone]) known.push_back(minus(time_ns, *clocks[microphone]));
    }
    if (!known.empty()) times[event] = quantile(std::move(known), 0.5);
  }
  return times;
}

// Median polish, spreading from one microphone of each group. It is right to about the array's size.
Times rough_clocks(const Table& table, std::size_t microphones) {
  Times clocks(microphones);
  for (int rounds_left = 3; rounds_left > 0; --rounds_left) {
    const Times times = median_event_times(table, clocks);
    std::vector<std::vector<std::int64_t>> lags(microphones);
    for (std::size_t event = 0; event < table.size(); ++event) {
      if (!times[event] || table[event].size() < 2) continue;
      for (const auto& [microphone, time_ns] : table[event]) lags[microphone].push_back(minus(time_ns, *times[event]));
    }
    bool has_spread = false;
    for (std::size_t n = 0; n < microphones; ++n) {
      if (lags[n].empty()) continue;
      has_spread |= !clocks[n];
      clocks[n] = quantile(std::move(lags[n]), 0.5);
    }
    const auto unreached = std::ranges::find(clocks, std::optional<std::int64_t>());
    if (has_spread || unreached != clocks.end()) rounds_left = 3;
    if (!has_spread && unreached != clocks.end()) *unreached = 0;
  }
  return clocks;
}

}  // namespace

Result<Survey> survey_of(std::span<const Arrival> arrivals, const ArraySettings& settings) {
  Survey survey;
  const Table table = table_of(arrivals, survey);
  const std::size_t microphones = survey.microphone_names.size();
  if (microphones > kMaxMicrophones) {
    return std::unexpected(
        Failure{fmt::format("there are {} microphones, and an array may have {}", microphones, kMaxMicrophones)});
  }
  Problem& problem = survey.problem;
  problem = {settings.dimensions, settings.clocks == Clocks::kFree, microphones};
  problem.pinned.resize(microphones);

  const Times clocks = problem.free_clocks ? rough_clocks(table, microphones) : Times(microphones, 0);
  for (const auto& clock : clocks) survey.clock_ns.push_back(*clock);
  for (const auto& time : median_event_times(table, clocks)) survey.event_ns.push_back(*time);
  std::vector<double> sizes;
  for (std::size_t event = 0; event < table.size(); ++event) {
    for (const auto& [microphone, time_ns] : table[event]) {
      const double delay_ns = minus(minus(time_ns, survey.clock_ns[microphone]), survey.event_ns[event]);
      problem.entries.push_back({microphone, delay_ns});
      if (delay_ns != 0) sizes.push_back(std::abs(delay_ns));
    }
    problem.end_event();
  }
  survey.unit_ns = std::max(1.0, 1.5 * quantile(std::move(sizes), 0.7));
  survey.unit_m = survey.unit_ns / kSecondNs * settings.speed_m_per_s;
  for (Entry& entry : problem.entries) entry.path /= survey.unit_ns;
  problem.least_noise = std::max(0.3 / survey.unit_ns, 1e-9);
  return survey;
}

Problem sample_of(const Problem& problem, Random& random) {
  constexpr std::size_t kLeastEntries = 1500;
  constexpr std::size_t kLeastEvents = 40;
  constexpr int kMeetings = 8;
  std::vector<std::size_t> order(problem.events());
  std::ranges::iota(order, 0);
  std::vector<int> meetings(problem.microphones * problem.microphones);
  Problem sample{problem.dimensions, problem.free_clocks, problem.microphones, problem.least_noise, problem.pinned};
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::swap(order[i], order[i + random.below(order.size() - i)]);
    const std::span<const Entry> heard = problem.heard(order[i]);
    bool is_wanted = sample.entries.size() < kLeastEntries || sample.events() < kLeastEvents;
    for (const Entry& one : heard) {
      for (const Entry& other : heard) {
        is_wanted |= meetings[one.microphone * problem.microphones + other.microphone]++ < kMeetings;
      }
    }
    if (!is_wanted || heard.empty()) continue;
    sample.entries.append_range(heard);
    sample.end_event();
  }
  return sample;
}

std::vector<std::size_t> groups_of(const Problem& problem) {
  std::vector<std::size_t> parents(problem.microphones);
  std::ranges::iota(parents, 0);
  const auto root_of = [&](std::size_t n) {
    while (parents[n] != n) n = parents[n] = parents[parents[n]];
    return n;
  };
  for (std::size_t event = 0; event < problem.events(); ++event) {
    for (const Entry& entry : problem.heard(event)) {
      const std::size_t one = root_of(entry.microphone);
      const std::size_t other = root_of(problem.heard(event).front().microphone);
      parents[std::max(one, other)] = std::min(one, other);
    }
  }
  for (std::size_t n = 0; n < problem.microphones; ++n) parents[n] = root_of(n);
  return parents;
}

}  // namespace crowdcal::acoustic
