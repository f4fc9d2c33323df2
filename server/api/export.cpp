#include "proto/export.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "server/api/approval.hpp"
#include "server/api/chosen_run.hpp"
#include "server/api/download.hpp"
#include "server/api/handlers.hpp"
#include "server/store/days.hpp"
#include "server/store/stored_readings.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kRowsAtOnce = 1024;

// The quantities, whether or not they have readings yet, and then the other values by name.
std::vector<std::string> column_names(const CampaignSnapshot& snapshot, const RunResults& run) {
  std::vector<std::string> names(run.quantities.size());
  std::ranges::transform(run.quantities, names.begin(), &QuantitySettings::name);
  for (const std::string& name : snapshot.value_names) {
    if (std::ranges::count(run.quantities, name, &QuantitySettings::name) == 0) names.push_back(name);
  }
  return names;
}

// A map has no use for a fixed sensor's readings without its position.
void fill_fixed_positions(Series& rows, const Sensor& sensor) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const SensorFacts* facts = sensor.facts_at(rows.time_ms[row]);
    if (facts == nullptr || !facts->position || Position{rows.lat[row], rows.lon[row]}.is_fix()) continue;
    rows.lat[row] = facts->position->lat;
    rows.lon[row] = facts->position->lon;
  }
}

// Writes readings by sensor and time, holding one day of one sensor in memory.
class Export {
 public:
  Export(Store& store, CampaignSnapshot snapshot, RunResults run, TimeSpan span, ExportFormat format)
      : snapshot_(std::move(snapshot)),
        run_(std::move(run)),
        span_(span),
        format_(format),
        readings_(store, snapshot_),
        writer_(format, column_names(snapshot_, run_), run_.quantities) {}

  bool write_part(std::string& out) {
    if (!std::exchange(has_begun_, true)) writer_.begin(out);
    if (is_exhausted_) {
      // Only now, so that the client has been sent all that could be read before it is cut off.
      if (!readings_.was_whole()) throw std::runtime_error("some readings are damaged, or the campaign was deleted");
      writer_.end(out);
      return false;
    }
    while (out.size() < kPartBytes && !is_exhausted_) {
      if (row_ < end_row_) {
        const std::size_t last = std::min(row_ + kRowsAtOnce, end_row_);
        writer_.write(out, sensor().name, rows_, std::exchange(row_, last), last, calibrations_);
      } else if (next_day_ < days_.size()) {
        open_next_day();
      } else if (sensors_opened_ < snapshot_.sensors.size()) {
        open_next_sensor();
      } else {
        is_exhausted_ = true;
      }
    }
    return true;
  }

 private:
  const Sensor& sensor() const { return *snapshot_.sensors[sensors_opened_ - 1].sensor; }

  void open_next_sensor() {
    days_ = readings_.days_of(sensors_opened_++, span_);
    next_day_ = 0;
    applied_.clear();
    calibrations_.clear();
    for (const QuantitySettings& quantity : run_.quantities) {
      calibrations_.push_back(&applied_.emplace_back(run_.results, sensor(), quantity).get());
    }
  }

  void open_next_day() {
    rows_ = readings_.read(sensors_opened_ - 1, days_[next_day_++]);
    if (format_ == ExportFormat::kGeoJson) fill_fixed_positions(rows_, sensor());
    row_ = first_row_from(rows_, span_.from_ms);
    end_row_ = first_row_from(rows_, span_.to_ms);
  }

  CampaignSnapshot snapshot_;
  RunResults run_;
  TimeSpan span_;
  ExportFormat format_;
  StoredReadings readings_;
  ExportWriter writer_;
  bool has_begun_ = false;
  bool is_exhausted_ = false;

  std::uint32_t sensors_opened_ = 0;
  std::deque<AppliedCalibration> applied_;
  std::vector<const Calibration*> calibrations_;
  std::vector<std::int64_t> days_;
  std::size_t next_day_ = 0;
  Series rows_;
  std::size_t row_ = 0;
  std::size_t end_row_ = 0;
};

}  // namespace

Answer get_readings(Call& call) {
  Result<CampaignSnapshot, ApiError> snapshot = readable_sensors(call);
  if (!snapshot) return snapshot.error();
  if (auto problem = call.refuse_parameters_but({"sensor", "from", "to", "run", "format"})) return *problem;
  const Result<Download, ApiError> download = download_of(call);
  if (!download) return download.error();
  Result<RunResults, ApiError> run = chosen_results(call, *snapshot);
  if (!run) return run.error();
  if (awaits_approval(call)) run->results.clear();

  const auto readings =
      std::make_shared<Export>(call.store, *std::move(snapshot), *std::move(run), download->span, download->format);
  return download_response(call.campaign->name, download->format,
                           [readings](std::string& out) { return readings->write_part(out); });
}

}  // namespace crowdcal
