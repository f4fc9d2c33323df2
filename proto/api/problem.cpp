#include "proto/api/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "proto/json.hpp"

namespace crowdcal {
namespace {

struct StatusWords {
  int status = 0;
  std::string_view title;
  std::string_view influx_code;
};

const StatusWords& words_for(int status) {
  static constexpr auto kWords = std::to_array<StatusWords>({
      {400, "Bad Request", "invalid"},
      {401, "Unauthorized", "unauthorized"},
      {403, "Forbidden", "forbidden"},
      {404, "Not Found", "not found"},
      {405, "Method Not Allowed", "method not allowed"},
      {408, "Request Timeout", "invalid"},
      {409, "Conflict", "conflict"},
      {413, "Content Too Large", "request too large"},
      {415, "Unsupported Media Type", "unsupported media type"},
      {422, "Unprocessable Content", "unprocessable entity"},
      {431, "Request Header Fields Too Large", "request too large"},
      {503, "Service Unavailable", "unavailable"},
      {500, "Internal Server Error", "internal error"},
  });
  return *std::ranges::find(kWords.begin(), kWords.end() - 1, status, &StatusWords::status);
}

Json problem_json(const ApiError& problem) {
  return {{"type", "about:blank"},
          {"title", words_for(problem.status).title},
          {"status", problem.status},
          {"detail", problem.detail}};
}

std::string encode_statement(Json result) {
  result["statement_id"] = 0;
  return dump({{"results", Json::array({std::move(result)})}});
}

}  // namespace

std::string encode_problem(const ApiError& problem, Dialect dialect) {
  if (dialect == Dialect::kNative) return dump(problem_json(problem));
  if (dialect == Dialect::kInfluxV1) return dump({{"error", problem.detail}});
  return dump({{"code", words_for(problem.status).influx_code}, {"message", problem.detail}});
}

std::string encode_receipt(const Receipt& receipt) {
  if (receipt.rejected == 0 && receipt.notes.empty()) {
    return fmt::format(R"({{"accepted":{},"rejected":0,"errors":[]}})", receipt.accepted);
  }
  Json json = receipt.is_refusal() ? problem_json({422, "No row could be stored; `errors` says why."}) : Json();
  json["accepted"] = receipt.accepted;
  json["rejected"] = receipt.rejected;
  json["errors"] = Json::array();
  for (const RowError& error : receipt.errors) {
    json["errors"].push_back({{"row", error.row}, {"field", error.field}, {"message", error.message}});
  }
  if (!receipt.notes.empty()) json["notes"] = receipt.notes;
  return dump(json);
}

std::string encode_influx_result(std::string_view error) {
  return encode_statement(error.empty() ? Json::object() : Json{{"error", error}});
}

std::string encode_influx_databases(const std::vector<std::string>& names) {
  Json series = {{"name", "databases"}, {"columns", Json::array({"name"})}, {"values", Json::array()}};
  for (const std::string& name : names) series["values"].push_back(Json::array({name}));
  return encode_statement({{"series", Json::array({series})}});
}

}  // namespace crowdcal
