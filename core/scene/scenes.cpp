#include "core/scene/scenes.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/support/parallel.hpp"
#include "core/support/runs.hpp"

namespace crowdcal {
namespace {

using Stretch = std::span<const Sample>;  // One sensor's readings in one window.

std::int64_t window_of(const Stretch& stretch) { return stretch[0].window; }

class Binner {
 public:
  Binner(std::span<const Sensor> sensors, const QuantitySettings& settings, unsigned threads)
      : sensors_(sensors),
        settings_(settings),
        threads_(threads),
        grid_(settings.distance_m),
        by_name_(order_by_name(sensors)),
        waiting_(sensors.size()),
        reports_(sensors.size()) {}

  void add_day(const std::vector<SensorSeries>& day) {
    parallel_for(day.size(), threads_, [&](std::size_t part) {
      const std::uint32_t sensor = day[part].sensor;
      std::vector<Sample> samples = screen_day(day[part].series, sensors_[sensor], sensor, settings_, reports_[sensor]);
      std::vector<Sample>& waiting = waiting_[sensor];
      if (waiting.empty()) {
        waiting = std::move(samples);
      } else {
        const auto fresh = waiting.insert(waiting.end(), samples.begin(), samples.end());
        std::ranges::inplace_merge(waiting, fresh, {}, &Sample::window);
      }
    });
  }

  void close_windows_before(std::int64_t end, const std::function<void(const Scene&)>& visit) {
    std::vector<Stretch> stretches;
    for (const std::uint32_t sensor : by_name_) {
      const Stretch closed(waiting_[sensor].begin(), first_open(sensor, end));
      for_each_run(closed, std::mem_fn(&Sample::window), [&](Stretch stretch) { stretches.push_back(stretch); });
    }
    std::ranges::stable_sort(stretches, {}, window_of);
    std::vector<std::span<const Stretch>> windows;
    for_each_run(stretches, window_of, [&](std::span<const Stretch> window) { windows.push_back(window); });

    std::vector<std::optional<Scene>> scenes(windows.size());
    parallel_for(windows.size(), threads_, [&](std::size_t index) { scenes[index] = bin(windows[index]); });
    for (const std::optional<Scene>& scene : scenes) visit(*scene);
    for (const std::uint32_t sensor : by_name_) {
      waiting_[sensor] = std::vector(first_open(sensor, end), waiting_[sensor].end());
    }
  }

  std::vector<TrackReport> take_reports() { return std::move(reports_); }

 private:
  std::vector<Sample>::iterator first_open(std::uint32_t sensor, std::int64_t end) {
    return std::ranges::lower_bound(waiting_[sensor], end, {}, &Sample::window);
  }

  // References get their discs first. Sensors that stand still get theirs next, or two neighbours could be parted for
  // good.
  Places places_for(std::span<const Stretch> stretches) const {
    Places places(grid_);
    for (const Stretch& stretch : stretches) {
      if (!sensors_[stretch[0].reading.sensor].is_reference_for(settings_.name)) continue;
      for_each_run(
          stretch, [](const Sample& sample) { return sample.reading.position; },
          [&](Stretch stop) { places.centre_on(stop[0].reading.position); });
    }
    for (const Stretch& stretch : stretches) {
      if (stretch[0].reading.still) places.centre_on(stretch[0].reading.position);
    }
    return places;
  }

  Scene bin(std::span<const Stretch> stretches) const {
    struct Placed {
      Places::Id place;
      const Visit* reading;
    };
    Scene scene{.window = window_of(stretches[0]), .places = places_for(stretches)};
    std::vector<Placed> placed;
    for (const Stretch& stretch : stretches) {
      for (const Sample& sample : stretch) {
        const bool moved = placed.empty() || placed.back().reading->position != sample.reading.position;
        placed.push_back(
            {moved ? scene.places.place_of(sample.reading.position) : placed.back().place, &sample.reading});
      }
    }
    std::ranges::stable_sort(placed, {}, &Placed::place);

    std::vector<const Visit*> parts;
    for_each_run(placed, std::mem_fn(&Placed::place), [&](std::span<const Placed> cell) {
      scene.cells.push_back({cell[0].place, static_cast<std::uint32_t>(scene.visits.size())});
      for_each_run(
          cell, [](const Placed& one) { return one.reading->sensor; },
          [&](std::span<const Placed> visit) {
            parts.clear();
            for (const Placed& one : visit) parts.push_back(one.reading);
            scene.visits.push_back(pool(parts, settings_.scale));
            ++scene.cells.back().size;
          });
    });
    return scene;
  }

  std::span<const Sensor> sensors_;
  const QuantitySettings& settings_;
  unsigned threads_;
  Grid grid_;
  std::vector<std::uint32_t> by_name_;
  std::vector<std::vector<Sample>> waiting_;
  std::vector<TrackReport> reports_;
};

}  // namespace

std::vector<std::uint32_t> order_by_name(std::span<const Sensor> sensors) {
  std::vector<std::uint32_t> order(sensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t index) -> const std::string& { return sensors[index].name; });
  return order;
}

std::vector<TrackReport> for_each_scene(const ReadingSource& source, std::span<const Sensor> sensors,
                                        const QuantitySettings& settings, const RunOptions& options,
                                        const std::function<void(const Scene&)>& visit) {
  // A mean stamped at its end reaches back into windows that would otherwise be closed.
  std::int64_t reach_back_ms = 0;
  for (const Sensor& sensor : sensors) reach_back_ms = std::max(reach_back_ms, sensor.averaging_ms);

  Binner binner(sensors, settings, options.threads);
  const std::vector<std::int64_t> days = source.days();
  for (std::size_t next = 1; next <= days.size() && !options.stop.stop_requested(); ++next) {
    binner.add_day(source.read_day(days[next - 1]));
    binner.close_windows_before(
        next == days.size() ? kAfterAll : floor_divide(days[next] * kDayMs - reach_back_ms, window_ms(settings)),
        visit);
    options.report("binning", static_cast<double>(next) / static_cast<double>(days.size()));
  }
  return binner.take_reports();
}

}  // namespace crowdcal
