#include "proto/api/erasure.hpp"

#include <fmt/format.h>

#include "server/api/download.hpp"
#include "server/api/handlers.hpp"
#include "server/jobs/scheduler.hpp"
#include "server/store/erasure.hpp"
#include "server/store/retention.hpp"

namespace crowdcal {
namespace {

// Each erasure starts the campaign's run afresh, so without a limit one token could keep every run from finishing.
constexpr int kErasuresADay = 20;
constexpr int kPurgeAttempts = 20;

bool may_erase_today(const Call& call) {
  if (call.is_admin()) return true;
  const auto state = call.campaign->state.lock();
  Member* member = state->find(call.token->sensor);
  return member != nullptr && ++member->use_today().erasures <= kErasuresADay;
}

Result<Erasure, ApiError> erasure_of(const Call& call) {
  if (auto problem = call.refuse_parameters_but({"sensor", "from", "to", "resends"})) return std::unexpected(*problem);
  // A script's unset variable, or a filter put in the body, must not widen what is erased.
  for (const auto& [name, value] : call.request.query) {
    if (!name.empty() && value.empty())
      return std::unexpected(ApiError{400, fmt::format("`{}` is empty. Nothing was erased.", name)});
  }
  if (!call.body.empty())
    return std::unexpected(ApiError{400, "Say what to erase in the query, not the body. Nothing was erased."});
  const Result<Download, ApiError> download = download_of(call);
  if (!download) return std::unexpected(download.error());
  Erasure erasure{.sensor = call.parameter("sensor"), .span = download->span};
  if (erasure.span.from_ms == erasure.span.to_ms)
    return std::unexpected(ApiError{400, "`to` is the first moment kept, so it must be after `from`."});
  if (!call.is_admin()) {
    if (erasure.sensor.value_or(call.token->sensor) != call.token->sensor) {
      return std::unexpected(ApiError{403, "A sensor may erase only its own readings."});
    }
    erasure.sensor = call.token->sensor;
  }
  if (!erasure.sensor && erasure.span == TimeSpan())
    return std::unexpected(ApiError{400, "Say what to erase with `sensor`, `from` or `to`."});
  if (erasure.sensor && call.campaign->state.lock()->find(*erasure.sensor) == nullptr)
    return std::unexpected(no_such_sensor(*erasure.sensor));

  const std::string resends = call.parameter("resends").value_or("refuse");
  if (resends != "refuse" && resends != "accept")
    return std::unexpected(ApiError{400, "`resends` is refuse or accept."});
  erasure.refuses_resends = resends == "refuse";
  if (!erasure.refuses_resends && !call.is_admin())
    return std::unexpected(ApiError{403, "Only the admin may accept resends."});
  return erasure;
}

}  // namespace

Answer delete_readings(Call& call) {
  const Result<Erasure, ApiError> erasure = erasure_of(call);
  if (!erasure) return erasure.error();
  if (!may_erase_today(call)) {
    return ApiError{403,
                    fmt::format("A sensor may ask for {} erasures a day. The admin can make more.", kErasuresADay)};
  }
  ErasureReceipt receipt{.erased = erase(call.store, *call.campaign, *erasure)};
  call.scheduler.abandon(*call.campaign);
  for (int attempt = 0; attempt < kPurgeAttempts && !receipt.overwritten; ++attempt)
    receipt.overwritten = call.store.purge();
  receipt.run = call.scheduler.request(*call.campaign).number;
  return json_response(encode_erasure_receipt(receipt));
}

Answer put_retention(Call& call) {
  const Result<std::optional<std::int64_t>> days = decode_retention(call.body);
  if (!days) return ApiError{400, days.error().message};
  set_retention_days(call.store, *call.campaign, *days);
  return json_response(encode_retention(*days));
}

Answer get_retention(Call& call) { return json_response(encode_retention(retention_days(call.store, *call.campaign))); }

}  // namespace crowdcal
