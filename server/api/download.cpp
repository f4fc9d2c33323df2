#include "server/api/download.hpp"

#include <fmt/format.h>

#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

Result<std::int64_t, ApiError> time_parameter(const Call& call, std::string_view name, std::int64_t otherwise) {
  std::optional<std::string> text = call.parameter(name);
  if (!text) return otherwise;
  // The plus of an offset such as +01:00 arrives as a space unless the client escaped it.
  if (text->size() > 6 && (*text)[text->size() - 6] == ' ' && text->contains('T')) {
    (*text)[text->size() - 6] = '+';
  }
  const Result<std::int64_t> time_ms = parse_time_or_date(*text);
  if (!time_ms) return std::unexpected(ApiError{400, fmt::format("{}: {}", name, time_ms.error().message)});
  return *time_ms;
}

}  // namespace

Result<Download, ApiError> download_of(const Call& call) {
  const std::string format = call.parameter("format").value_or("csv");
  if (format != "csv" && format != "geojson") return std::unexpected(ApiError{400, "`format` is csv or geojson."});
  const Result<std::int64_t, ApiError> from_ms = time_parameter(call, "from", kBeforeAll);
  if (!from_ms) return std::unexpected(from_ms.error());
  const Result<std::int64_t, ApiError> to_ms = time_parameter(call, "to", kAfterAll);
  if (!to_ms) return std::unexpected(to_ms.error());
  if (*to_ms < *from_ms) return std::unexpected(ApiError{400, "`to` is before `from`."});
  return Download{{*from_ms, *to_ms}, format == "csv" ? ExportFormat::kCsv : ExportFormat::kGeoJson};
}

Result<CampaignSnapshot, ApiError> readable_sensors(const Call& call) {
  std::optional<std::string> sensor = call.parameter("sensor");
  if (!call.is_admin()) {
    if (sensor && *sensor != call.token->sensor)
      return std::unexpected(ApiError{403, "A sensor may read only its own readings."});
    sensor = call.token->sensor;
  }
  CampaignSnapshot snapshot = snapshot_of(*call.campaign, sensor);
  if (sensor && snapshot.sensors.empty()) return std::unexpected(no_such_sensor(*sensor));
  return snapshot;
}

http::Response download_response(std::string_view name, ExportFormat format, http::Stream stream) {
  const bool is_csv = format == ExportFormat::kCsv;
  return {.content_type = is_csv ? "text/csv; charset=utf-8" : "application/geo+json",
          .headers = {{"Cache-Control", "no-store"},
                      {"Content-Disposition",
                       fmt::format("attachment; filename=\"{}.{}\"", name, is_csv ? "csv" : "geojson")}},
          .stream = std::move(stream)};
}

}  // namespace crowdcal
