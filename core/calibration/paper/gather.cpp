#include "core/calibration/paper/gather.hpp"

#include <algorithm>

#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

class Gatherer {
 public:
  Gatherer(std::span<const Sensor> sensors, const QuantitySettings& settings, Atlas* atlas)
      : atlas_(atlas), is_reference_(sensors.size()), first_column_(sensors.size()) {
    for (const std::uint32_t sensor : order_by_name(sensors)) {
      is_reference_[sensor] = sensors[sensor].is_reference_for(settings.name);
      if (is_reference_[sensor]) continue;
      first_column_[sensor] = made_.columns.size();
      made_.columns.push_back({sensor});
      for (const SensorFacts& facts : sensors[sensor].history) {
        if (facts.new_hardware && facts.from_ms != kBeforeAll) made_.columns.push_back({sensor, facts.from_ms});
      }
      made_.matrix.weights.resize(made_.columns.size(), square(settings.confidence_in(sensors[sensor].name)));
    }
  }

  void add(const Scene& scene) {
    for (const Scene::Cell& cell : scene.cells) {
      add_row(scene.visits_in(cell), atlas_ != nullptr ? atlas_->row_of(scene.places, cell.place) : AtomTable::kNoRow);
    }
    made_.matrix.close_scene();
  }

  GatheredMatrix finish(std::vector<TrackReport> reports) {
    made_.reports = std::move(reports);
    made_.links = find_links(cell_start_, members_, is_reference_);
    made_.rendezvous = cell_start_.size() - 1;
    if (atlas_ != nullptr) made_.matrix.dictionary = std::make_shared<AtomTable>(atlas_->table());
    return std::move(made_);
  }

 private:
  std::uint32_t column_of(const Visit& visit) const {
    std::uint32_t column = first_column_[visit.sensor];
    while (column + 1 < made_.columns.size() && made_.columns[column + 1].sensor == visit.sensor &&
           made_.columns[column + 1].from_ms <= visit.time_ms) {
      ++column;
    }
    return column;
  }

  void add_row(std::span<const Visit> visits, std::uint32_t dictionary_row) {
    SensedMatrix& matrix = made_.matrix;
    Moments references;
    for (const Visit& visit : visits) {
      if (visits.size() > 1) members_.push_back(visit.sensor);
      if (is_reference_[visit.sensor]) {
        references.add(visit.mean, 0);
      } else {
        const std::uint32_t column = column_of(visit);
        if (matrix.weights[column] == 0) continue;
        matrix.entries.push_back({column, visit.mean});
        if (visits.size() > 1 || dictionary_row != AtomTable::kNoRow) {
          std::optional<Range>& range = made_.columns[column].range;
          const Range before = range.value_or(visit.range);
          range = {std::min(before.low, visit.range.low), std::max(before.high, visit.range.high)};
        }
      }
      if (visit.range.low < made_.lowest.value) made_.lowest = {visit.sensor, visit.range.low};
    }
    if (visits.size() > 1) cell_start_.push_back(members_.size());
    matrix.close_row(references.weight() > 0 ? references.mean_x() : kMissing, dictionary_row);
  }

  Atlas* atlas_;
  std::vector<bool> is_reference_;
  std::vector<std::uint32_t> first_column_;
  std::vector<std::uint32_t> cell_start_ = {0};
  std::vector<std::uint32_t> members_;
  GatheredMatrix made_;
};

}  // namespace

GatheredMatrix gather_matrix(const ReadingSource& source, std::span<const Sensor> sensors,
                             const QuantitySettings& settings, bool with_dictionary, const RunOptions& options) {
  std::optional<Atlas> atlas;
  if (with_dictionary) atlas.emplace(source, sensors, settings, options);
  Gatherer gatherer(sensors, settings, atlas ? &*atlas : nullptr);
  return gatherer.finish(
      for_each_scene(source, sensors, settings, options, [&](const Scene& scene) { gatherer.add(scene); }));
}

}  // namespace crowdcal
