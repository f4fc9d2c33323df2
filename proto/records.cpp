#include "proto/records.hpp"

#include <fmt/format.h>

#include "proto/json.hpp"

namespace crowdcal {
namespace {

template <class T, class Encode>
Json array_of(const std::vector<T>& items, Encode encode) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(encode(item));
  return array;
}

Json effect_json(const CovariateEffect& effect) {
  Json json;
  json["name"] = effect.name;
  json["valid_range"] = range_json(effect.valid);
  json["knots"] = effect.knots;
  json["offset"] = effect.offset;
  json["log_gain"] = effect.log_gain;
  json["default_offset"] = effect.default_offset;
  json["default_log_gain"] = effect.default_log_gain;
  return json;
}

// All that Corrector uses for a reading after the last knot.
Json correction_json(const Calibration& calibration, const QuantitySettings& quantity) {
  const Line& line = calibration.latest();
  const std::vector<CovariateEffect>& effects = calibration.periods.back().covariates;
  Json json;
  if (effects.empty()) {
    json["form"] = "linear";
    json["intercept"] = (0 - line.offset) / line.gain;
    json["slope"] = 1 / line.gain;
  } else {
    json["form"] = "covariates";
    json["offset"] = line.offset;
    json["gain"] = line.gain;
    json["covariates"] = array_of(effects, [&](const CovariateEffect& effect) {
      Json entry = effect_json(effect);
      entry["stuck_values"] = Json::array();
      for (const StuckCovariate& stuck : calibration.stuck_covariates) {
        if (stuck.name == effect.name && stuck.span.to_ms == kAfterAll) entry["stuck_values"].push_back(stuck.value);
      }
      return entry;
    });
  }
  if (quantity.valid_range != Range{}) json["valid_range"] = range_json(quantity.valid_range);
  return json;
}

Json period_json(const Period& period) {
  Json json;
  json["from"] = time_json(period.from_ms);
  json["declared"] = period.declared;
  json["status"] = name_of(period.status);
  json["knots"] = array_of(period.knots, [](const DriftKnot& knot) {
    return Json{{"time", time_json(knot.time_ms)}, {"offset", knot.line.offset}, {"gain", knot.line.gain}};
  });
  if (!period.covariates.empty()) json["covariates"] = array_of(period.covariates, effect_json);
  return json;
}

Json span_json(const TimeSpan& span) { return {{"from", time_json(span.from_ms)}, {"to", time_json(span.to_ms)}}; }

Json error_json(const std::optional<HeldOutError>& error) {
  if (!error) return {};
  return {{"count", error->count}, {"rmse_before", error->rmse_before}, {"rmse_after", error->rmse_after}};
}

Json agreement_json(const Agreement& agreement) {
  return {{"slope", agreement.slope},
          {"intercept", agreement.intercept},
          {"r_squared", agreement.r_squared},
          {"rmse", agreement.rmse},
          {"nrmse_percent", agreement.nrmse_percent}};
}

Json evidence_json(const Evidence& evidence) {
  Json json;
  json["held_out"] = error_json(evidence.held_out);
  json["references_left_out"] = array_of(evidence.references_left_out, [](const LeftOutReference& left_out) {
    return Json{{"reference", left_out.reference}, {"error", error_json(left_out.error)}};
  });
  json["colocations"] = array_of(evidence.colocations, [](const Colocation& colocation) {
    return Json{{"sensor", colocation.sensor},
                {"reference", colocation.reference},
                {"hours", colocation.hours},
                {"raw", agreement_json(colocation.raw)},
                {"calibrated", agreement_json(colocation.calibrated)}};
  });
  return json;
}

Json advice_json(const Advice& advice) {
  Json json;
  json["distance_m"] = or_null(advice.distance_m);
  json["window_s"] = or_null(advice.window_s);
  json["visits"] = array_of(advice.visits, [](const SuggestedVisit& visit) {
    return Json{{"group", visit.group}, {"sensor", visit.sensor}, {"reference", visit.reference}};
  });
  return json;
}

}  // namespace

Json record_json(const Calibration& calibration, const QuantitySettings& quantity, const RecordContext& context) {
  Json json;
  json["sensor"] = calibration.sensor;
  json["quantity"] = quantity.name;
  json["status"] = name_of(calibration.status);
  if (!calibration.reason.empty()) json["reason"] = calibration.reason;
  json["offset"] = calibration.latest().offset;
  json["gain"] = calibration.latest().gain;
  json["offset_sd"] = calibration.offset_sd;
  json["gain_sd"] = calibration.gain_sd;
  json["offset_gain_correlation"] = calibration.offset_gain_correlation;
  json["correction"] = correction_json(calibration, quantity);
  json["fitted_range"] = calibration.fitted_range ? range_json(*calibration.fitted_range) : Json();
  if (context.for_admin) {
    json["rendezvous"] = calibration.rendezvous;
    json["hops"] = or_null(calibration.hops);
  }
  json["faults"] = array_of(calibration.faults, [](const Fault& fault) {
    Json entry = span_json(fault.span);
    entry["reason"] = fault.reason;
    return entry;
  });
  if (!calibration.stuck_covariates.empty()) {
    json["stuck_covariates"] = array_of(calibration.stuck_covariates, [](const StuckCovariate& stuck) {
      Json entry = {{"name", stuck.name}, {"value", stuck.value}};
      entry.update(span_json(stuck.span));
      return entry;
    });
  }
  if (calibration.periods.size() > 1 || calibration.periods[0].knots.size() > 1) {
    json["periods"] = array_of(calibration.periods, period_json);
  }
  json["run"] = or_null(context.run);
  json["computed_at"] = time_json(context.computed_at_ms.value_or(kBeforeAll));
  return json;
}

std::string encode_record(const Calibration& calibration, const QuantitySettings& quantity,
                          const RecordContext& context) {
  return dump(record_json(calibration, quantity, context));
}

std::string join_records(std::span<const std::string> records) {
  return fmt::format(R"({{"calibrations":[{}]}})", fmt::join(records, ","));
}

Json report_json(const Outcome& outcome) {
  Json json;
  json["quantity"] = outcome.quantity;
  json["failure"] = outcome.failure.empty() ? Json() : Json(outcome.failure);
  json["readings"] = outcome.readings;
  json["rendezvous"] = outcome.rendezvous;
  json["evidence"] = evidence_json(outcome.evidence);
  json["advice"] = advice_json(outcome.advice);
  json["notes"] = outcome.notes;
  json["warnings"] = outcome.warnings;
  return json;
}

std::string encode_report(const Outcome& outcome) { return dump(report_json(outcome)); }

}  // namespace crowdcal
