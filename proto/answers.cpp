#include "proto/answers.hpp"

#include <stdexcept>

#include "proto/json.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

template <class Read>
auto read_answer(std::string_view body, Read read) {
  try {
    return read(Json::parse(body));
  } catch (const std::exception&) {
    throw std::runtime_error("the answer is not one that crowdcal gives: " + in_quotes(body));
  }
}

template <class T>
T value_or(const Json& object, const char* key, const T& otherwise) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? otherwise : found->get<T>();
}

std::string text(const Json& object, const char* key) { return value_or<std::string>(object, key, ""); }

std::vector<std::string> texts(const Json& object, const char* key) {
  return value_or<std::vector<std::string>>(object, key, {});
}

// The library would cast any number to an integer, whether it fits or not.
const Json& count(const Json& object, const char* key) {
  if (!object.at(key).is_number_unsigned()) throw std::range_error(key);
  return object.at(key);
}

std::optional<double> number(const Json& object, const char* key) {
  return object.at(key).is_null() ? std::nullopt : std::optional(object[key].get<double>());
}

std::optional<std::int64_t> time(const Json& object, const char* key) {
  return object.at(key).is_null() ? std::nullopt : std::optional(parse_time(text(object, key)).value());
}

template <class Read>
auto each(const Json& object, const char* key, Read read) {
  std::vector<decltype(read(object))> items;
  for (const Json& element : object.at(key)) items.push_back(read(element));
  return items;
}

Run run_from(const Json& json) {
  return {.number = count(json, "run"),
          .state = named<RunState>(text(json, "state")).value(),
          .started_ms = time(json, "started_at"),
          .finished_ms = time(json, "finished_at"),
          .error = text(json, "error")};
}

std::optional<HeldOutError> error_from(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return HeldOutError{count(json, "count"), value_or(json, "rmse_before", kMissing),
                      value_or(json, "rmse_after", kMissing)};
}

Agreement agreement_from(const Json& json) {
  const auto figure = [&](const char* key) { return value_or(json, key, kMissing); };
  return {figure("slope"), figure("intercept"), figure("r_squared"), figure("rmse"), figure("nrmse_percent")};
}

Evidence evidence_from(const Json& json) {
  const auto left_out_from = [](const Json& entry) {
    return LeftOutReference{text(entry, "reference"), error_from(entry.at("error"))};
  };
  const auto colocation_from = [](const Json& entry) {
    return Colocation{text(entry, "sensor"), text(entry, "reference"), count(entry, "hours"),
                      agreement_from(entry.at("raw")), agreement_from(entry.at("calibrated"))};
  };
  return {error_from(json.at("held_out")), each(json, "references_left_out", left_out_from),
          each(json, "colocations", colocation_from)};
}

Outcome outcome_from(const Json& json) {
  const Json& advice = json.at("advice");
  const auto visit_from = [](const Json& entry) {
    return SuggestedVisit{texts(entry, "group"), text(entry, "sensor"), text(entry, "reference")};
  };
  return {.quantity = text(json, "quantity"),
          .failure = text(json, "failure"),
          .readings = count(json, "readings"),
          .rendezvous = count(json, "rendezvous"),
          .evidence = evidence_from(json.at("evidence")),
          .advice = {number(advice, "distance_m"), number(advice, "window_s"), each(advice, "visits", visit_from)},
          .notes = texts(json, "notes"),
          .warnings = texts(json, "warnings")};
}

Activity activity_from(const Json& json) {
  Activity activity{.last_contact_ms = time(json, "last_contact").value_or(kBeforeAll),
                    .newest_reading_ms = time(json, "newest_reading").value_or(kBeforeAll),
                    .accepted = count(json, "accepted"),
                    .rejected = count(json, "rejected")};
  activity.without_fix =
      std::llround(value_or(json, "share_without_fix", 0.0) * static_cast<double>(activity.accepted));
  if (const Json& last = json.at("last_rejection"); !last.is_null()) {
    activity.last_rejection = {time(last, "at").value(), text(last, "field"), text(last, "message")};
  }
  return activity;
}

}  // namespace

std::string problem_detail(std::string_view body) {
  const Json json = Json::parse(body, nullptr, false);
  const auto detail = json.find("detail");
  return detail != json.end() && detail->is_string() ? detail->get<std::string>() : in_quotes(body);
}

Receipt read_receipt(std::string_view body) {
  return read_answer(body, [](const Json& json) {
    const auto row_error_from = [](const Json& entry) {
      return RowError{count(entry, "row"), text(entry, "field"), text(entry, "message")};
    };
    return Receipt{count(json, "accepted"), count(json, "rejected"), each(json, "errors", row_error_from),
                   texts(json, "notes")};
  });
}

Enrolment read_enrolment(std::string_view body) {
  return read_answer(body, [](const Json& json) {
    const auto secret_from = [](const Json& entry) {
      return SensorSecret{text(entry, "sensor"), text(entry, "token")};
    };
    return Enrolment{each(json, "sensors", secret_from), texts(json, "notes")};
  });
}

RunAnswer read_run(std::string_view body) {
  return read_answer(body,
                     [](const Json& json) { return RunAnswer{run_from(json), each(json, "outcomes", outcome_from)}; });
}

std::vector<Run> read_runs(std::string_view body) {
  return read_answer(body, [](const Json& json) { return each(json, "runs", run_from); });
}

std::vector<SensorLine> read_sensors(std::string_view body) {
  return read_answer(body, [](const Json& json) {
    const auto status_from = [](const Json& entry) {
      return QuantityStatus{text(entry, "quantity"), named<Status>(text(entry, "status")).value(),
                            text(entry, "reason")};
    };
    std::vector<SensorLine> lines = each(json, "sensors", [&](const Json& entry) {
      return SensorLine{text(entry, "sensor"), true, activity_from(entry), each(entry, "statuses", status_from)};
    });
    for (const Json& entry : json.at("unknown")) lines.push_back({text(entry, "sensor"), false, activity_from(entry)});
    return lines;
  });
}

std::vector<CampaignOverview> read_campaigns(std::string_view body) {
  return read_answer(body, [](const Json& json) {
    return each(json, "campaigns", [](const Json& entry) {
      return CampaignOverview{text(entry, "campaign"), texts(entry, "quantities"), count(entry, "sensors"),
                              activity_from(entry)};
    });
  });
}

}  // namespace crowdcal
