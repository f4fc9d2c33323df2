#include "core/privacy/publish.hpp"

#include <algorithm>
#include <functional>
#include <numbers>
#include <tuple>

#include "core/data/mean.hpp"
#include "core/privacy/trim.hpp"
#include "core/scene/track.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// A calibrated reading, or a whole visit, in its cell and period.
struct Value {
  std::int64_t period = 0;
  Grid::Key place = 0;
  std::uint32_t sensor = 0;
  std::int64_t time_ms = 0;
  double value = 0;
  Status status = Status::kAbsolute;
};

auto cell_of(const Value& value) { return std::pair(value.period, value.place); }

Grid grid_with_side(double side_m) { return Grid(side_m * std::numbers::sqrt2); }

double mean_of(std::span<const Value> values, Scale scale) {
  Mean mean(scale);
  for (const Value& one : values) mean.add(one.value);
  return mean.get();
}

template <class Figure>
double median_of(std::span<const Value> values, Figure figure) {
  std::vector<double> figures(values.size());
  std::ranges::transform(values, figures.begin(), figure);
  return median(std::move(figures));
}

// Of true = (raw - offset) / gain, to first order; 0 where the method gives no error bars.
double calibration_sd(const Calibration& calibration, double value) {
  const double from_gain = value * calibration.gain_sd;
  const double variance = square(calibration.offset_sd) + square(from_gain) +
                          2 * calibration.offset_gain_correlation * calibration.offset_sd * from_gain;
  return variance > 0 ? std::sqrt(variance) / calibration.latest().gain : 0;
}

// To the second digit of the uncertainty. Further digits say nothing of the air, but could help to tell inputs apart.
void round_off(PublicCell& cell) {
  const double spread = std::max(cell.sd, 1e-3 * std::abs(cell.value));
  if (!std::isnormal(spread)) return;
  const double digits = 1 - std::floor(std::log10(spread));
  const double power = std::pow(10, std::abs(digits));
  for (double* figure : {&cell.value, &cell.sd}) {
    *figure = digits > 0 ? std::round(*figure * power) / power : std::round(*figure / power) * power;
  }
}

class Publication {
 public:
  Publication(std::span<const Contributor> contributors, const QuantitySettings& quantity, const PublicRules& rules)
      : contributors_(contributors),
        quantity_(quantity),
        rules_(rules),
        grid_(grid_with_side(rules.cell_m)),
        coarse_grid_(grid_with_side(std::max(rules.cell_m, kAloneCellM))) {}

  void add(const SensorSeries& day) {
    const Contributor& contributor = contributors_[day.sensor];
    if (!contributor.approved) return;
    add_visits(day);
    if (contributor.shown_alone) add_alone(day);
  }

  std::vector<SourcedCell> finish() && {
    std::ranges::sort(visits_, {}, [](const Value& one) { return std::tuple(cell_of(one), one.sensor, one.time_ms); });
    for_each_run(visits_, cell_of, [&](std::span<const Value> visits) {
      SourcedCell cell = summarise(visits, false);
      if (std::ssize(cell.sensors) >= rules_.min_sensors) cells_.push_back(std::move(cell));
    });
    std::erase_if(cells_, [](const SourcedCell& one) { return !std::isfinite(one.cell.value + one.cell.sd); });
    // By nothing that depends on who took part.
    std::ranges::sort(cells_, {}, [](const SourcedCell& one) {
      const PublicCell& cell = one.cell;
      return std::tuple(cell.period.from_ms, cell.alone, cell.box.lat.low, cell.box.lon.low, cell.value, cell.sd);
    });
    return std::move(cells_);
  }

 private:
  std::optional<Position> fixed_position(const SensorSeries& day, std::size_t row) const {
    const SensorFacts* facts = contributors_[day.sensor].sensor->facts_at(day.series.time_ms[row]);
    return facts != nullptr && facts->position && facts->position->is_fix() ? facts->position : std::nullopt;
  }

  void add_if_sound(std::vector<Value>& values, const SensorSeries& day, const Corrector& correct, std::size_t row,
                    Grid::Key place) const {
    const Contributor& contributor = contributors_[day.sensor];
    const std::int64_t time_ms = day.series.time_ms[row];
    const Status status = contributor.calibration->status_at(time_ms);
    const double value = correct(*contributor.calibration, row);
    if (status >= Status::kUncalibrated || !std::isfinite(value)) return;
    // A mean stamped at its end belongs to the time before.
    const Sensor& sensor = *contributor.sensor;
    const std::int64_t middle_ms = time_ms + (sensor.stamp == Stamp::kEnd ? -1 : 1) * sensor.averaging_ms / 2;
    // It can then fall in another day, which publishes its own version of that period unless this mean fills it.
    if (day_of(middle_ms) != day_of(time_ms) && (!fixed_position(day, row) || sensor.averaging_ms < rules_.period_ms))
      return;
    values.push_back({floor_divide(middle_ms, rules_.period_ms), place, day.sensor, time_ms, value, status});
  }

  // A visit counts once, however long it waited at a red light. A median keeps a spike out; noise is averaged by
  // energy.
  void add_visits(const SensorSeries& day) {
    const Corrector correct(day.series, quantity_);
    std::vector<Value> readings;
    for (const std::size_t row : rows_in_transit(day.series, rules_, contributors_[day.sensor].secret)) {
      if (fixed_position(day, row)) continue;
      add_if_sound(readings, day, correct, row, grid_.key({day.series.lat[row], day.series.lon[row]}));
    }
    std::ranges::stable_sort(readings, {}, cell_of);
    const auto is_break = [&](const Value& one, const Value& next) {
      return cell_of(one) != cell_of(next) || next.time_ms - one.time_ms >= rules_.stop_ms;
    };
    for (auto first = readings.begin(), last = first; first != readings.end(); first = last) {
      last = std::ranges::next(std::adjacent_find(first, readings.end(), is_break), 1, readings.end());
      const std::span<const Value> visit(first, last);
      visits_.emplace_back(*first).value = quantity_.scale == Scale::kDecibel
                                               ? mean_of(visit, quantity_.scale)
                                               : median_of(visit, std::mem_fn(&Value::value));
    }
  }

  void add_alone(const SensorSeries& day) {
    const Corrector correct(day.series, quantity_);
    std::vector<Value> readings;
    for (std::size_t row = 0; row < day.series.size(); ++row) {
      const std::optional<Position> site = fixed_position(day, row);
      const Position own{day.series.lat[row], day.series.lon[row]};
      if (!site || (own.is_fix() && distance_m(own, *site) > kSameSiteM)) continue;
      add_if_sound(readings, day, correct, row, coarse_grid_.key(*site));
    }
    for_each_run(readings, cell_of, [&](std::span<const Value> period) { cells_.push_back(summarise(period, true)); });
  }

  // The status and the calibration's error are the middle visit's, so that no one sensor marks the cells of its route.
  SourcedCell summarise(std::span<const Value> values, bool alone) const {
    const std::int64_t from_ms = values[0].period * rules_.period_ms;
    const double mean = mean_of(values, quantity_.scale);
    const double rank = median_of(values, [](const Value& one) { return static_cast<double>(one.status); });
    SourcedCell result{{.period = {from_ms, from_ms + rules_.period_ms},
                        .box = (alone ? coarse_grid_ : grid_).box(values[0].place),
                        .value = mean,
                        .status = static_cast<Status>(std::ceil(rank)),
                        .alone = alone}};
    for_each_run(values, std::mem_fn(&Value::sensor), [&](auto run) { result.sensors.push_back(run[0].sensor); });

    Moments spread;
    for (const Value& one : values) spread.add(one.value, 0);
    const auto independent = static_cast<double>(alone ? values.size() : result.sensors.size());
    const double sampling = spread.xx() / std::max(1.0, spread.weight() - 1) / independent;
    // Sensors are calibrated against each other, so their errors are not taken to average out.
    const double calibration = median_of(
        values, [&](const Value& one) { return calibration_sd(*contributors_[one.sensor].calibration, mean); });
    result.cell.sd = std::sqrt(sampling + square(calibration));
    round_off(result.cell);
    return result;
  }

  std::span<const Contributor> contributors_;
  const QuantitySettings& quantity_;
  const PublicRules& rules_;
  Grid grid_;
  Grid coarse_grid_;
  std::vector<Value> visits_;
  std::vector<SourcedCell> cells_;
};

}  // namespace

std::vector<SourcedCell> public_cells(std::span<const SensorSeries> day, std::span<const Contributor> contributors,
                                      const QuantitySettings& quantity, const PublicRules& rules) {
  Publication publication(contributors, quantity, rules);
  for (const SensorSeries& series : day) publication.add(series);
  return std::move(publication).finish();
}

}  // namespace crowdcal
