#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "proto/array/arrivals.hpp"
#include "proto/readings/decode.hpp"
#include "proto/text/time.hpp"
#include "server/api/array.hpp"
#include "server/api/handlers.hpp"
#include "server/store/arrivals.hpp"
#include "server/store/sensors.hpp"
#include "server/store/uploads.hpp"

namespace crowdcal {
namespace {

std::optional<ApiError> check_right_to_write(const Call& call, const std::string& sensor) {
  const Token& token = *call.token;
  if (token.kind == TokenKind::kSensor && sensor != token.sensor) {
    return ApiError{403, fmt::format("This token is for the sensor {}, but a reading names {}. Nothing was stored.",
                                     in_quotes(token.sensor), in_quotes(sensor))};
  }
  if (token.kind != TokenKind::kGateway || std::ranges::count(token.references, sensor) > 0) return std::nullopt;
  const auto state = call.campaign->state.lock();
  const Member* member = state->find(sensor);
  if (member == nullptr || member->sensor->role != Role::kReference) return std::nullopt;
  return ApiError{
      403, fmt::format("This gateway has not been granted the reference {}. Nothing was stored.", in_quotes(sensor))};
}

std::optional<ApiError> check_rights(const Call& call, const auto& sensors,
                                     const std::map<std::string, Rejections>& rejected) {
  for (const std::string& sensor : sensors) {
    if (std::optional<ApiError> problem = check_right_to_write(call, sensor)) return problem;
  }
  for (const auto& [sensor, rejections] : rejected) {
    if (std::optional<ApiError> problem = check_right_to_write(call, sensor)) return problem;
  }
  return std::nullopt;
}

// Devices do not show what the server says, so the cause is kept where the organiser can see it.
ApiError noted(const Call& call, ApiError problem) {
  if (call.token->kind == TokenKind::kSensor) {
    note_rejection(*call.campaign, call.token->sensor, 0, {.time_ms = wall_clock_ms(), .message = problem.detail});
  }
  return problem;
}

http::Response response_to(const Receipt& receipt, Dialect dialect) {
  if (dialect == Dialect::kNative) {
    http::Response response = json_response(encode_receipt(receipt), receipt.is_refusal() ? 422 : 200);
    if (receipt.is_refusal()) response.content_type = "application/problem+json";
    return response;
  }
  if (receipt.rejected == 0) return {.status = 204};
  // InfluxDB's own status and words, by which its clients know not to send the batch again.
  const int status = dialect == Dialect::kInfluxV2 && !receipt.is_refusal() ? 422 : 400;
  const RowError& first = receipt.errors.front();
  return refusal({status, fmt::format("partial write: line {}: {}{}{} dropped={}", first.row, first.field,
                                      first.field.empty() ? "" : ": ", first.message, receipt.rejected)},
                 dialect);
}

// What is left to do once the good rows are on disk.
struct Conclusion {
  std::shared_ptr<Campaign> campaign;
  std::map<std::string, Rejections> rejections;
  Receipt receipt;
  Dialect dialect = Dialect::kNative;
  http::Reply reply;

  void operator()(const std::exception_ptr& error) const {
    if (error) return reply(refusal(problem_from(error), dialect));
    for (const auto& [sensor, rejected] : rejections) {
      note_rejection(*campaign, sensor, rejected.count, {wall_clock_ms(), rejected.last.field, rejected.last.message});
    }
    reply(response_to(receipt, dialect));
  }
};

ApiError past_limit(UploadRefusal refusal, const StoreLimits& limits) {
  if (refusal == UploadRefusal::kEnoughForToday) {
    return {503,
            fmt::format("A sensor may send {} readings a day. Nothing was stored; send the rest after midnight UTC.",
                        limits.own_rows_sent_a_day),
            1 + (kDayMs - wall_clock_ms() % kDayMs) / 1000};
  }
  const bool is_own = refusal == UploadRefusal::kTooManyOwnValueNames;
  return {400, fmt::format("{} {} names of values beside those in the settings, and these readings would add more. "
                           "Nothing was stored.",
                           is_own ? "A sensor may have" : "The admin and gateways may give a campaign",
                           is_own ? limits.own_value_names : limits.value_names)};
}

bool may_send(const Call& call, std::size_t rows) {
  const auto state = call.campaign->state.lock();
  Member* member = state->find(call.token->sensor);
  return member == nullptr || spend_allowance(*member, rows, call.store.limits());
}

// The one path of every wire format: decode, check the token's rights, store, and only then answer.
// It is absent if the campaign has no room for the sensors that the readings would make.
template <class Decode>
std::optional<Answer> try_to_ingest(Call& call, Decode decode) {
  const std::shared_ptr<const Setup> setup = call.campaign->state.lock()->setup;
  const std::shared_ptr<const ErasedSpans> erased = call.campaign->state.lock()->erased;
  const std::shared_ptr<const FullDays> full_days = call.campaign->state.lock()->full_days;
  DecodeOptions options{.now_ms = wall_clock_ms(), .sensor = call.token->sensor, .vocabulary = &setup->vocabulary};
  const Sender sender = call.token->kind == TokenKind::kSensor ? Sender::kSensorItself : Sender::kOperator;
  if (sender == Sender::kSensorItself) options.limits.cells = call.store.limits().own_cells;
  if (erased->erasures() > 0 || !full_days->is_empty()) {
    options.objection = [&](std::string_view sensor, std::int64_t time_ms) -> std::string_view {
      if (erased->covers(sensor, time_ms)) return "the readings of this time have been erased, and are not taken again";
      return full_days->covers(sensor, time_ms) ? "the sensor has all the readings that one day can hold; send means"
                                                : "";
    };
  }
  DecodeResult decoded = decode(options);
  if (!decoded) return noted(call, {decoded.error().too_large ? 413 : 400, decoded.error().message});
  if (std::optional<ApiError> problem = check_rights(call, decoded->batch.sensor_names, decoded->rejections))
    return noted(call, *problem);

  Conclusion conclude{call.campaign,
                      std::move(decoded->rejections),
                      {decoded->accepted(), decoded->rejected(), std::move(decoded->errors), std::move(decoded->notes)},
                      call.dialect,
                      call.reply};
  if (decoded->accepted() == 0) {
    conclude(nullptr);
    return AnswersLater{};
  }
  const std::optional<UploadRefusal> refused =
      append_upload(call.store, call.campaign, decoded->batch, std::move(conclude), erased->erasures(), sender);
  if (!refused) return AnswersLater{};
  if (*refused == UploadRefusal::kTooManySensors) return std::nullopt;
  return *refused == UploadRefusal::kBusy ? too_busy() : noted(call, past_limit(*refused, call.store.limits()));
}

// A gateway's batch mixes many sensors, and those that are known must not lose their readings to a stranger among them.
template <class Decode>
Answer ingest(Call& call, Decode decode) {
  if (std::optional<Answer> answer = try_to_ingest(call, decode)) return *std::move(answer);
  const std::string no_room = fmt::format("uploads make no more than {} sensors in a campaign; enrol this one first",
                                          call.store.limits().sensors);
  const auto decode_known = [&](DecodeOptions options) {
    options.objection_to_sensor = [&](std::string_view sensor) -> std::string_view {
      return call.campaign->state.lock()->find(std::string(sensor)) == nullptr ? no_room : std::string_view();
    };
    return decode(options);
  };
  return try_to_ingest(call, decode_known).value_or(too_busy());
}

}  // namespace

Answer post_readings(Call& call) {
  const Result<CsvOptions> csv = parse_csv_options(call.request.query);
  if (!csv) return noted(call, {400, csv.error().message});
  return ingest(call, [&](const DecodeOptions& options) { return decode_readings(call.body, options, *csv); });
}

Answer post_airrohr(Call& call) {
  return ingest(call, [&](const DecodeOptions& options) { return decode_airrohr(call.body, options); });
}

Answer post_arrivals(Call& call) {
  if (std::optional<ApiError> problem = call.refuse_parameters_but({})) return noted(call, *problem);
  if (std::optional<ApiError> problem = refuse_unless_array(call)) return noted(call, *problem);
  DecodeOptions options{.sensor = call.token->sensor};
  if (call.campaign->state.lock()->erased->erasures() > 0) {
    options.is_arrival_erased = std::bind_front(is_arrival_erased, std::ref(call.store), std::cref(*call.campaign));
  }
  Result<DecodedArrivals, DecodeFailure> decoded = decode_arrivals(call.body, options);
  if (!decoded) return noted(call, {decoded.error().too_large ? 413 : 400, decoded.error().message});
  std::set<std::string> microphones;
  for (const Arrival& arrival : decoded->arrivals) microphones.insert(arrival.microphone);
  if (std::optional<ApiError> problem = check_rights(call, microphones, decoded->rejections))
    return noted(call, *problem);

  Conclusion conclude{call.campaign,
                      std::move(decoded->rejections),
                      {decoded->arrivals.size(), decoded->rejected, std::move(decoded->errors)},
                      call.dialect,
                      call.reply};
  if (microphones.empty()) {
    conclude(nullptr);
    return AnswersLater{};
  }
  if (call.token->kind == TokenKind::kSensor && !may_send(call, decoded->arrivals.size())) {
    return noted(call, past_limit(UploadRefusal::kEnoughForToday, call.store.limits()));
  }
  const auto refused = append_arrivals(call.store, call.campaign, std::move(decoded->arrivals), std::move(conclude));
  if (!refused) return AnswersLater{};
  if (*refused == ArrivalsRefusal::kBusy) return too_busy();
  return noted(call, {400, fmt::format("An array holds up to {} microphones, and these arrivals would add more. "
                                       "Nothing was stored.",
                                       kMaxMicrophones)});
}

Answer post_line_protocol(Call& call) {
  const Result<std::int64_t> unit_ns = precision_ns(call.request.parameter("precision").value_or(""));
  if (!unit_ns) return noted(call, {400, unit_ns.error().message});
  return ingest(call, [&](const DecodeOptions& options) { return decode_line_protocol(call.body, options, *unit_ns); });
}

}  // namespace crowdcal
