#include "core/data/readings.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/support/runs.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kLeastMeanRun = 8;

template <class T>
void append_range(std::vector<T>& to, const std::vector<T>& from, std::size_t first, std::size_t last) {
  to.insert(to.end(), from.begin() + first, from.begin() + last);
}

// Moves each value that is present to its row among `rows` new ones. The last one to arrive stays.
void keep_latest(std::vector<double>& values, const std::vector<std::uint32_t>& new_row, std::size_t rows) {
  std::vector<double> kept(rows, kMissing);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isnan(values[row])) kept[new_row[row]] = values[row];
  }
  values = std::move(kept);
}

}  // namespace

const Column* Series::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

Column& Series::column(std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found != columns.end()) return *found;
  columns.push_back({std::string(name), std::vector<double>(size(), kMissing)});
  return columns.back();
}

void Series::append(const Series& other, std::size_t first, std::size_t last) {
  for (const Column& theirs : other.columns) append_range(column(theirs.name).values, theirs.values, first, last);
  append_range(time_ms, other.time_ms, first, last);
  append_range(lat, other.lat, first, last);
  append_range(lon, other.lon, first, last);
  for (Column& mine : columns) mine.values.resize(size(), kMissing);
}

void settle(Series& series) {
  if (std::ranges::adjacent_find(series.time_ms, std::greater_equal{}) == series.time_ms.end()) return;

  std::vector<std::uint32_t> order(series.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return series.time_ms[row]; });
  std::vector<std::int64_t> times;
  std::vector<std::uint32_t> new_row(series.size());
  for (const std::uint32_t row : order) {
    if (times.empty() || times.back() != series.time_ms[row]) times.push_back(series.time_ms[row]);
    new_row[row] = times.size() - 1;
  }
  keep_latest(series.lat, new_row, times.size());
  keep_latest(series.lon, new_row, times.size());
  for (Column& column : series.columns) keep_latest(column.values, new_row, times.size());
  series.time_ms = std::move(times);
}

std::vector<Series> split_by_sensor(const Batch& batch) {
  std::vector<std::size_t> counts(batch.sensor_names.size());
  // A sensor's rows mostly come together, and are then copied together. Where they do not, there are no runs.
  std::vector<std::size_t> run_ends;
  for_each_run(batch.sensor, std::identity{}, [&](std::span<const std::uint32_t> run) {
    counts[run[0]] += run.size();
    if (run_ends.size() <= batch.sensor.size() / kLeastMeanRun)
      run_ends.push_back(run.data() + run.size() - batch.sensor.data());
  });
  if (run_ends.size() > batch.sensor.size() / kLeastMeanRun) run_ends.clear();
  std::vector<Series> parts(counts.size());

  const auto deal = [&](const auto& values, auto destination) {
    for (std::size_t sensor = 0; sensor < parts.size(); ++sensor) destination(parts[sensor]).reserve(counts[sensor]);
    if (run_ends.empty()) {
      for (std::size_t row = 0; row < values.size(); ++row)
        destination(parts[batch.sensor[row]]).push_back(values[row]);
    }
    for (std::size_t first = 0; const std::size_t last : run_ends) {
      append_range(destination(parts[batch.sensor[first]]), values, first, last);
      first = last;
    }
  };
  deal(batch.rows.time_ms, std::mem_fn(&Series::time_ms));
  deal(batch.rows.lat, std::mem_fn(&Series::lat));
  deal(batch.rows.lon, std::mem_fn(&Series::lon));
  for (const Column& column : batch.rows.columns) {
    for (Series& part : parts) part.columns.push_back({column.name, {}});
    deal(column.values, [](Series& part) -> std::vector<double>& { return part.columns.back().values; });
    for (Series& part : parts) {
      const auto is_missing = [](double value) { return std::isnan(value); };
      if (std::ranges::all_of(part.columns.back().values, is_missing)) part.columns.pop_back();
    }
  }
  return parts;
}

}  // namespace crowdcal
