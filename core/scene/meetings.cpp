#include "core/scene/meetings.hpp"

#include <algorithm>

#include "core/scene/collector.hpp"

namespace crowdcal {
namespace {

using Fingerprints = std::vector<std::pair<std::int64_t, std::optional<std::uint64_t>>>;  // By day.

// A collector refers to these for as long as it lives, which is past the end of the run.
struct Terms {
  std::vector<Sensor> sensors;
  QuantitySettings settings;
};

}  // namespace

struct Checkpoint::State {
  std::shared_ptr<const Terms> terms;
  Tracks tracks{terms->sensors.size()};
  Collector collector{terms->sensors, terms->settings};
  std::int64_t next_day = kBeforeAll;
  Fingerprints days;  // Those before it.

  bool holds_for(std::span<const Sensor> sensors, const QuantitySettings& settings, const Fingerprints& now) const {
    const auto later = std::ranges::lower_bound(now, next_day, {}, &Fingerprints::value_type::first);
    return terms->settings == settings && std::ranges::equal(terms->sensors, sensors) &&
           std::equal(days.begin(), days.end(), now.begin(), later);
  }
};

void Meetings::close(MeetingKind kind) {
  if (attendances.size() < start.back() + 2) {
    attendances.resize(start.back());
    return;
  }
  kinds.push_back(kind);
  start.push_back(attendances.size());
}

Meetings collect_meetings(const ReadingSource& source, std::span<const Sensor> sensors,
                          const QuantitySettings& settings, const RunOptions& options) {
  constexpr std::ptrdiff_t kOpenDays = 2;  // Phones send yesterday's ride today.
  const std::vector<std::int64_t> days = source.days();
  // Taken before any reading, so that a day which changes meanwhile is binned again next time.
  Fingerprints settled;
  for (std::ptrdiff_t index = 0; options.checkpoint != nullptr && index < std::ssize(days) - kOpenDays; ++index)
    settled.emplace_back(days[index], source.fingerprint(days[index]));
  if (std::ranges::any_of(settled, [](const auto& day) { return !day.second; })) settled.clear();

  Checkpoint none;
  Checkpoint& checkpoint = options.checkpoint != nullptr ? *options.checkpoint : none;
  if (checkpoint.state && (settled.empty() || checkpoint.state->next_day > days[settled.size()] ||
                           !checkpoint.state->holds_for(sensors, settings, settled)))
    checkpoint = {};
  Checkpoint::State state =
      checkpoint.state ? *checkpoint.state
                       : Checkpoint::State{std::make_shared<Terms>(Terms{{sensors.begin(), sensors.end()}, settings})};
  const auto bin_until = [&](std::int64_t day) {
    for_each_scene(source, days, state.next_day, day, sensors, settings, options, state.tracks,
                   [&](const Scene& scene) { state.collector.add(scene); });
    state.next_day = day;
  };
  if (settled.size() > state.days.size()) {
    checkpoint = {};
    bin_until(days[settled.size()]);
    state.days = std::move(settled);
    if (!options.stop.stop_requested())
      checkpoint = {std::make_shared<Checkpoint::State>(state), state.collector.visits() * sizeof(Attendance)};
  }
  bin_until(kAfterAll);
  return std::move(state.collector).finish(std::move(state.tracks.reports));
}

}  // namespace crowdcal
