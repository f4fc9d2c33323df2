#include "core/field/field.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "core/field/fill.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// Some days of one quantity, calibrated. Readings of a faulty or uncalibrated sensor are missing.
class CalibratedSource final : public ReadingSource {
 public:
  CalibratedSource(const ReadingSource& raw, std::span<const Calibration> calibrations,
                   const QuantitySettings& settings)
      : raw_(raw), calibrations_(calibrations), settings_(settings), all_days_(raw.days()) {}

  // Leaves the days that overlap the span.
  void narrow_to(TimeSpan span) {
    days_.assign(std::ranges::lower_bound(all_days_, day_of(span.from_ms)),
                 std::ranges::upper_bound(all_days_, day_of(std::max(span.from_ms, span.to_ms - 1))));
  }

  std::vector<std::int64_t> days() const override { return days_; }

  std::vector<SensorSeries> read_day(std::int64_t day) const override {
    std::vector<SensorSeries> parts = raw_.read_day(day);
    for (auto& [sensor, series] : parts) {
      const Corrector correct(series, settings_);
      const Calibration& calibration = calibrations_[sensor];
      Column values{settings_.name, std::vector(series.size(), kMissing)};
      for (std::size_t row = 0; row < series.size(); ++row) {
        if (calibration.status_at(series.time_ms[row]) < Status::kUncalibrated)
          values.values[row] = correct(calibration, row);
      }
      series.columns.clear();
      series.columns.push_back(std::move(values));
    }
    return parts;
  }

 private:
  const ReadingSource& raw_;
  std::span<const Calibration> calibrations_;
  const QuantitySettings& settings_;
  std::vector<std::int64_t> all_days_;
  std::vector<std::int64_t> days_;
};

FieldCell cell_at(const Grid& grid, const Places& places, Places::Id place) {
  return {.centre = places.centre(place),
          .box = Places::is_disc(place) ? std::nullopt : std::optional(grid.box(place))};
}

// The first window that starts at or after the time.
std::int64_t window_from(std::int64_t time_ms, std::int64_t window) {
  constexpr std::int64_t kFarMs = std::int64_t{1} << 60;  // Stands for the open ends, with room for arithmetic.
  return -floor_divide(-std::clamp(time_ms, -kFarMs, kFarMs), window);
}

}  // namespace

class FieldReader::State {
 public:
  State(const ReadingSource& source, std::span<const Sensor> sensors, std::span<const Calibration> calibrations,
        const QuantitySettings& settings, TimeSpan span)
      : source_(source, calibrations, settings),
        sensors_(sensors),
        calibrations_(calibrations),
        binning_(settings),
        grid_(settings.distance_m),
        window_ms_(window_ms(settings)),
        next_window_(window_from(span.from_ms, window_ms_)),
        end_window_(window_from(span.to_ms, window_ms_)) {
    binning_.valid_range = {};  // That range is of raw values.
    binning_.covariates.clear();
    for (const Sensor& sensor : sensors) {
      reach_ms_ = std::max(reach_ms_, sensor.averaging_ms);
      weights_.push_back(sensor.is_reference_for(settings.name) ? 1 : square(settings.confidence_in(sensor.name)));
    }
    narrow_to_windows(next_window_, end_window_);
    days_ = source_.days();
    if (settings.dictionary != nullptr || needs_dictionary(settings.method)) lay_dictionary();
  }

  std::optional<FieldScene> next() {
    while (waiting_.empty()) {
      if (!bin_next_day()) return std::nullopt;
    }
    FieldScene field = field_of(waiting_.front());
    waiting_.pop_front();
    return field;
  }

 private:
  void narrow_to_windows(std::int64_t first, std::int64_t end) {
    source_.narrow_to({first * window_ms_ - reach_ms_, end * window_ms_ + reach_ms_});
  }

  void lay_dictionary() {
    atlas_.emplace(source_, sensors_, binning_, RunOptions{});
    const Places plain(grid_);
    std::unordered_set<Places::Id> listed;
    peaks_.resize(atlas_->table().atoms);
    for (const Position position : atlas_->extent()) {
      const Places::Id place = plain.place_of(position);
      if (!listed.insert(place).second) continue;
      extent_.push_back({position, place, atlas_->row_of(plain, place)});
      std::ranges::transform(peaks_, atlas_->table().row(extent_.back().row), peaks_.begin(),
                             [](double peak, double value) { return std::max(peak, std::abs(value)); });
    }
  }

  // Bins the windows that the next day's readings can reach. False at the end.
  bool bin_next_day() {
    const auto day = std::ranges::lower_bound(days_, day_of(next_window_ * window_ms_ - reach_ms_));
    if (day == days_.end() || next_window_ >= end_window_) return false;
    const std::int64_t first = next_window_;
    next_window_ = std::min(end_window_, window_from((*day + 1) * kDayMs + reach_ms_, window_ms_));
    narrow_to_windows(first, next_window_);
    for_each_scene(source_, sensors_, binning_, {}, [&](const Scene& scene) {
      if (scene.window >= first && scene.window < next_window_) waiting_.push_back(scene);
    });
    return true;
  }

  std::optional<FieldCell> sense(const Scene& scene, const Scene::Cell& cell) const {
    FieldCell sensed = cell_at(grid_, scene.places, cell.place);
    sensed.status = Status::kRelative;
    Moments mean;
    for (const Visit& visit : scene.visits_in(cell)) {
      const Status status = calibrations_[visit.sensor].period_at(visit.time_ms).status;
      if (status > sensed.status || weights_[visit.sensor] == 0) continue;
      if (status < sensed.status) std::tie(mean, sensed.sensors, sensed.status) = std::tuple(Moments(), 0, status);
      mean.add(visit.mean, 0, weights_[visit.sensor]);
      ++sensed.sensors;
    }
    sensed.value = mean.mean_x();
    return sensed.sensors > 0 ? std::optional(sensed) : std::nullopt;
  }

  FieldScene field_of(const Scene& scene) {
    FieldScene field{scene.window * window_ms_};
    std::unordered_set<Places::Id> visited;
    std::vector<SensedCell> tied;
    std::vector<SensedCell> relative;
    for (const Scene::Cell& cell : scene.cells) {
      const std::optional<FieldCell> sensed = sense(scene, cell);
      if (!sensed) continue;
      field.cells.push_back(*sensed);
      if (!atlas_) continue;
      visited.insert(cell.place);
      const std::uint32_t row = atlas_->row_of(scene.places, cell.place);
      if (row != AtomTable::kNoRow)
        (sensed->status == Status::kRelative ? relative : tied).push_back({row, sensed->value});
    }
    // Relative values are on a scale of their own, so they shape the code only where there is nothing better.
    const std::vector<SensedCell>& basis = tied.empty() ? relative : tied;
    if (basis.empty()) return field;
    const Code code = code_for_filling(atlas_->table(), peaks_, basis, binning_.atoms);
    // The built-in bumps know no physics, so they may not guess beyond what was measured.
    const auto [least, most] = std::ranges::minmax(basis, {}, &SensedCell::value);
    const Range plausible = binning_.dictionary == nullptr ? Range{least.value, most.value}
                                                           : Range{least.value < 0 ? -kInfinity : 0, kInfinity};
    for (const auto& [position, place, row] : extent_) {
      if (code.atoms.empty() || visited.contains(place) || visited.contains(scene.places.place_of(position))) continue;
      FieldCell& filled = field.cells.emplace_back(cell_at(grid_, scene.places, place));
      filled.value = std::clamp(code.at(atlas_->table().row(row)), plausible.low, plausible.high);
      filled.status = tied.empty() ? Status::kRelative : Status::kInferred;
    }
    return field;
  }

  struct CoveredCell {
    Position position;
    Places::Id place = 0;
    std::uint32_t row = 0;
  };

  CalibratedSource source_;
  std::span<const Sensor> sensors_;
  std::span<const Calibration> calibrations_;
  QuantitySettings binning_;
  Grid grid_;
  std::int64_t window_ms_;
  std::int64_t next_window_;
  std::int64_t end_window_;
  std::int64_t reach_ms_ = 0;  // How far a mean can lie from its time.
  std::vector<double> weights_;
  std::vector<std::int64_t> days_;
  std::deque<Scene> waiting_;
  std::optional<Atlas> atlas_;
  std::vector<CoveredCell> extent_;
  std::vector<double> peaks_;
};

FieldReader::FieldReader(const ReadingSource& source, std::span<const Sensor> sensors,
                         std::span<const Calibration> calibrations, const QuantitySettings& settings, TimeSpan span)
    : state_(std::make_unique<State>(source, sensors, calibrations, settings, span)) {}

FieldReader::~FieldReader() = default;

std::optional<FieldScene> FieldReader::next() { return state_->next(); }

}  // namespace crowdcal
