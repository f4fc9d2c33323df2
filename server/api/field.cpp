#include "proto/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "proto/dictionary.hpp"
#include "proto/text/text.hpp"
#include "server/api/chosen_run.hpp"
#include "server/api/download.hpp"
#include "server/api/handlers.hpp"
#include "server/store/dictionaries.hpp"
#include "server/store/stored_readings.hpp"

namespace crowdcal {
namespace {

ApiError no_dictionary(std::string_view quantity) {
  return {404, fmt::format("No dictionary has been uploaded for {}.", in_quotes(quantity))};
}

// Writes the field of one quantity after another, holding a day of scenes in memory.
class FieldExport {
 public:
  FieldExport(Store& store, const CampaignSnapshot& snapshot, RunResults run, Download download)
      : store_(store),
        campaign_id_(snapshot.campaign_id),
        run_(std::move(run)),
        span_(download.span),
        sensors_(snapshot.copy_sensors()),
        readings_(store, snapshot),
        writer_(download.format) {}

  bool write_part(std::string& out) {
    if (!std::exchange(has_begun_, true)) writer_.begin(out);
    while (out.size() < kPartBytes) {
      if (const std::optional<FieldScene> scene = reader_ ? reader_->next() : std::nullopt) {
        writer_.write(out, run_.quantities[opened_ - 1], *scene);
      } else if (opened_ < run_.quantities.size()) {
        open(run_.quantities[opened_++]);
      } else {
        if (!readings_.was_whole()) throw std::runtime_error("some readings are damaged, or the campaign was deleted");
        writer_.end(out);
        return false;
      }
    }
    return true;
  }

 private:
  void open(QuantitySettings& quantity) {
    quantity.dictionary = load_dictionary(store_, campaign_id_, quantity.name);
    calibrations_.clear();
    for (const Sensor& sensor : sensors_)
      calibrations_.push_back(AppliedCalibration(run_.results, sensor, quantity).get());
    reader_.emplace(readings_, sensors_, calibrations_, quantity, span_);
  }

  Store& store_;
  std::int64_t campaign_id_;
  RunResults run_;
  TimeSpan span_;
  std::vector<Sensor> sensors_;
  StoredReadings readings_;
  FieldWriter writer_;
  bool has_begun_ = false;

  std::size_t opened_ = 0;
  std::vector<Calibration> calibrations_;
  std::optional<FieldReader> reader_;
};

}  // namespace

Answer get_field(Call& call) {
  if (auto problem = call.refuse_parameters_but({"quantity", "from", "to", "run", "format"})) return *problem;
  const Result<Download, ApiError> download = download_of(call);
  if (!download) return download.error();
  const CampaignSnapshot snapshot = snapshot_of(*call.campaign);
  Result<RunResults, ApiError> run = chosen_results(call, snapshot);
  if (!run) return run.error();
  if (const std::optional<std::string> name = call.parameter("quantity")) {
    std::erase_if(run->quantities, [&](const QuantitySettings& quantity) { return quantity.name != *name; });
    if (run->quantities.empty()) return no_such_quantity(*name);
  }
  const auto field = std::make_shared<FieldExport>(call.store, snapshot, *std::move(run), *download);
  return download_response(call.campaign->name + "-field", download->format,
                           [field](std::string& out) { return field->write_part(out); });
}

Answer put_quantity_dictionary(Call& call) {
  const std::string quantity = call.argument("quantity");
  const std::shared_ptr<const Setup> setup = call.campaign->state.lock()->setup;
  if (std::ranges::count(setup->settings.quantities, quantity, &QuantitySettings::name) == 0)
    return no_such_quantity(quantity);
  const Result<Dictionary, DecodeFailure> dictionary = decode_dictionary(call.body);
  if (!dictionary) return ApiError{dictionary.error().too_large ? 413 : 400, dictionary.error().message};
  const bool is_new = put_dictionary(call.store, *call.campaign, quantity, *dictionary);
  return json_response(
      fmt::format(R"({{"rows":{},"atoms":{}}})", dictionary->positions.size(), dictionary->atom_names.size()),
      is_new ? 201 : 200);
}

Answer get_quantity_dictionary(Call& call) {
  std::optional<std::string> csv = load_dictionary_csv(call.store, call.campaign->id, call.argument("quantity"));
  if (!csv) return no_dictionary(call.argument("quantity"));
  http::Response response = download_response(call.campaign->name + "-dictionary", ExportFormat::kCsv, {});
  response.body = *std::move(csv);
  return response;
}

Answer delete_quantity_dictionary(Call& call) {
  if (!delete_dictionary(call.store, *call.campaign, call.argument("quantity")))
    return no_dictionary(call.argument("quantity"));
  return http::Response{.status = 204};
}

}  // namespace crowdcal
