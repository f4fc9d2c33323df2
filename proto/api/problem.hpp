#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "proto/readings/decode.hpp"

namespace crowdcal {

// Why a request was not carried out.
struct ApiError {
  int status = 400;
  std::string detail;
  std::int64_t retry_after_s = 5;  // Of a 503.
};

// The shapes in which different clients expect an error.
enum class Dialect { kNative, kInfluxV1, kInfluxV2 };

// In the native dialect, an RFC 9457 problem document.
std::string encode_problem(const ApiError& problem, Dialect dialect);

// What became of an upload's rows.
struct Receipt {
  std::size_t accepted = 0;
  std::size_t rejected = 0;
  std::vector<RowError> errors;
  std::vector<std::string> notes;

  bool is_refusal() const { return accepted == 0 && rejected > 0; }
};

// A refusal is a problem document as well.
std::string encode_receipt(const Receipt& receipt);

// InfluxDB's answers to a statement: done, failed, or a list of databases.
std::string encode_influx_result(std::string_view error = "");
std::string encode_influx_databases(const std::vector<std::string>& names);

}  // namespace crowdcal
