#include "core/scene/scenes.hpp"

#include <algorithm>
#include <future>
#include <numeric>
#include <optional>
#include <utility>

#include "core/support/keyed.hpp"
#include "core/support/parallel.hpp"
#include "core/support/runs.hpp"

namespace crowdcal {
namespace {

// Consecutive readings of one sensor in one window.
struct Stretch {
  std::uint32_t sensor = 0;
  bool still = false;
  std::span<const Sample> samples;
  std::int64_t window = 0;
};

// A window's stretches lie all over memory.
void prefetch(std::span<const Sample> samples) {
  for (const Sample& sample : samples.first(std::min<std::size_t>(samples.size(), 32)))
    __builtin_prefetch(&sample.value);
}

class Binner {
 public:
  Binner(std::span<const Sensor> sensors, const QuantitySettings& settings, unsigned threads, Tracks& tracks,
         const std::function<void(const Scene&)>& visit)
      : sensors_(sensors),
        settings_(settings),
        threads_(threads),
        tracks_(tracks),
        visit_(visit),
        grid_(settings.distance_m),
        by_name_(order_by_name(sensors)) {}

  void add_day(std::vector<SensorSeries> day) {
    while_handing_over(day.size(), [&](std::size_t part) {
      const std::uint32_t sensor = day[part].sensor;
      std::vector<Sample> samples =
          screen_day(std::exchange(day[part].series, {}), sensors_[sensor], settings_, tracks_.reports[sensor]);
      std::vector<Sample>& waiting = tracks_.waiting[sensor];
      if (waiting.empty()) {
        waiting = std::move(samples);
      } else {
        const auto fresh = waiting.insert(waiting.end(), samples.begin(), samples.end());
        std::ranges::inplace_merge(waiting, fresh, {}, &Sample::window);
      }
    });
  }

  // It works in batches, so that a day's scenes never need to fit in memory.
  void close_windows_before(std::int64_t end) {
    constexpr std::size_t kSamplesInABatch = 100'000;
    const std::vector<Stretch> stretches = stretches_before(end);
    std::vector<std::span<const Stretch>> batch;
    std::size_t samples = 0;
    const auto bin_batch = [&] {
      std::vector<std::optional<Scene>> scenes(batch.size());
      while_handing_over(batch.size(), [&](std::size_t index) { scenes[index] = bin(batch[index]); });
      binned_ = std::move(scenes);
      batch.clear();
      samples = 0;
    };
    for_each_run(stretches, std::mem_fn(&Stretch::window), [&](std::span<const Stretch> window) {
      if (samples >= kSamplesInABatch && batch.size() >= 2 * std::size_t{threads_}) bin_batch();
      batch.push_back(window);
      for (const Stretch& stretch : window) samples += stretch.samples.size();
    });
    bin_batch();
    for (std::uint32_t sensor = 0; sensor < sensors_.size(); ++sensor)
      tracks_.waiting[sensor] = std::vector(first_open(sensor, end), tracks_.waiting[sensor].end());
  }

  void hand_over() {
    for (const std::optional<Scene>& scene : binned_) visit_(*scene);
    binned_.clear();
  }

 private:
  // Scenes are visited in order, so that work cannot be shared out. It goes on beside the next piece that can.
  void while_handing_over(std::size_t count, const std::function<void(std::size_t)>& task) {
    parallel_for(count + 1, threads_, [&](std::size_t index) { index == 0 ? hand_over() : task(index - 1); });
  }

  std::vector<Sample>::iterator first_open(std::uint32_t sensor, std::int64_t end) {
    return std::ranges::lower_bound(tracks_.waiting[sensor], end, {}, &Sample::window);
  }

  // By window, then by the sensor's name.
  std::vector<Stretch> stretches_before(std::int64_t end) {
    std::vector<Stretch> by_sensor;
    std::vector<Keyed> order;
    for (const std::uint32_t sensor : by_name_) {
      const std::span<const Sample> closed(tracks_.waiting[sensor].begin(), first_open(sensor, end));
      for_each_run(closed, std::mem_fn(&Sample::window), [&](std::span<const Sample> samples) {
        order.push_back({static_cast<std::uint64_t>(samples[0].window) ^ std::uint64_t{1} << 63, by_sensor.size()});
        by_sensor.push_back({sensor, samples[0].still, samples, samples[0].window});
      });
    }
    sort_by_key(order);
    std::vector<Stretch> stretches;
    stretches.reserve(order.size());
    for (const Keyed& next : order) stretches.push_back(by_sensor[next.index]);
    return stretches;
  }

  // References get their discs first. Sensors that stand still get theirs next, or two neighbours could be parted for
  // good.
  Places places_for(std::span<const Stretch> stretches) const {
    Places places(grid_);
    for (const auto& [sensor, still, samples, window] : stretches) {
      if (!sensors_[sensor].is_reference_for(settings_.name)) continue;
      for_each_run(samples, std::mem_fn(&Sample::position),
                   [&](std::span<const Sample> stop) { places.centre_on(stop[0].position); });
    }
    for (const Stretch& stretch : stretches) {
      if (stretch.still) places.centre_on(stretch.samples[0].position);
    }
    return places;
  }

  Scene bin(std::span<const Stretch> stretches) const {
    Scene scene{.window = stretches[0].window, .places = places_for(stretches)};
    std::vector<Stretch> passes;  // Each through one place.
    std::vector<Keyed> order;
    Grid::Bands bands{};
    for (std::size_t index = 0; index < stretches.size(); ++index) {
      const auto& [sensor, still, samples, window] = stretches[index];
      prefetch(stretches[std::min(index + 2, stretches.size() - 1)].samples);
      for (const Sample& sample : samples) {
        const bool is_first = &sample == samples.data();
        const bool moved = is_first || (&sample - 1)->position != sample.position;
        const Places::Id place =
            moved ? scene.places.place_of(sample.position, grid_.key(sample.position, bands)) : order.back().key;
        if (is_first || place != order.back().key) {
          order.push_back({place, passes.size()});
          passes.push_back({sensor, still, {&sample, 1}});
        } else {
          passes.back().samples = {passes.back().samples.data(), &sample + 1};
        }
      }
    }
    sort_by_key(order);

    std::vector<Stretch> sorted;
    sorted.reserve(order.size());
    for (Keyed& pass : order) sorted.push_back(passes[std::exchange(pass.index, sorted.size())]);
    passes = std::move(sorted);

    scene.visits.reserve(order.size());
    std::vector<Visit> readings;
    for_each_run(order, std::mem_fn(&Keyed::key), [&](std::span<const Keyed> cell) {
      scene.cells.push_back({cell[0].key, static_cast<std::uint32_t>(scene.visits.size())});
      for_each_run(
          cell, [&](const Keyed& pass) { return passes[pass.index].sensor; },
          [&](std::span<const Keyed> visit) {
            readings.clear();
            for (const Keyed& pass : visit) {
              prefetch(passes[std::min(pass.index + 8, passes.size() - 1)].samples);
              const auto& [sensor, still, samples, window] = passes[pass.index];
              for (const Sample& sample : samples) readings.push_back(sample.as_visit(sensor));
            }
            scene.visits.push_back(pool(readings, settings_.scale));
            ++scene.cells.back().size;
          });
    });
    return scene;
  }

  std::span<const Sensor> sensors_;
  const QuantitySettings& settings_;
  unsigned threads_;
  Tracks& tracks_;
  const std::function<void(const Scene&)>& visit_;
  Grid grid_;
  std::vector<std::uint32_t> by_name_;
  std::vector<std::optional<Scene>> binned_;
};

}  // namespace

std::vector<std::uint32_t> order_by_name(std::span<const Sensor> sensors) {
  std::vector<std::uint32_t> order(sensors.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::uint32_t index) -> const std::string& { return sensors[index].name; });
  return order;
}

void for_each_scene(const ReadingSource& source, std::span<const std::int64_t> days, std::int64_t from_day,
                    std::int64_t to_day, std::span<const Sensor> sensors, const QuantitySettings& settings,
                    const RunOptions& options, Tracks& tracks, const std::function<void(const Scene&)>& visit) {
  // A mean stamped at its end reaches back into windows that would otherwise be closed.
  std::int64_t reach_back_ms = 0;
  for (const Sensor& sensor : sensors) reach_back_ms = std::max(reach_back_ms, sensor.averaging_ms);

  Binner binner(sensors, settings, options.threads, tracks, visit);
  const auto last = std::ranges::lower_bound(days, to_day);
  auto next = std::ranges::lower_bound(days, from_day);
  const auto read = [&](auto day) {
    return std::async(options.threads > 1 ? std::launch::async : std::launch::deferred, [&source, last, day] {
      return day < last ? source.read_day(*day) : std::vector<SensorSeries>();
    });
  };
  for (auto coming = read(next); next < last && !options.stop.stop_requested();) {
    binner.add_day(coming.get());
    coming = read(next + 1);
    const std::int64_t next_day = ++next < last ? *next : to_day;
    binner.close_windows_before(
        next_day == kAfterAll ? kAfterAll : floor_divide(next_day * kDayMs - reach_back_ms, window_ms(settings)));
    options.report("binning", static_cast<double>(next - days.begin()) / static_cast<double>(days.size()));
  }
  binner.hand_over();
}

std::vector<TrackReport> for_each_scene(const ReadingSource& source, std::span<const Sensor> sensors,
                                        const QuantitySettings& settings, const RunOptions& options,
                                        const std::function<void(const Scene&)>& visit) {
  Tracks tracks(sensors.size());
  for_each_scene(source, source.days(), kBeforeAll, kAfterAll, sensors, settings, options, tracks, visit);
  return std::move(tracks.reports);
}

}  // namespace crowdcal
