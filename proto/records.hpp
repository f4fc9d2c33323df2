#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/data/outcome.hpp"
#include "proto/json_fwd.hpp"

namespace crowdcal {

// What a calibration record says beside the calibration itself.
struct RecordContext {
  std::optional<std::int64_t> run;  // Both absent before the first run.
  std::optional<std::int64_t> computed_at_ms;
  bool for_admin = false;  // Only the admin learns `rendezvous` and `hops`, which tell of other people.
};

Json record_json(const Calibration& calibration, const QuantitySettings& quantity, const RecordContext& context);
std::string encode_record(const Calibration& calibration, const QuantitySettings& quantity,
                          const RecordContext& context);
// {"calibrations": [...]} around encoded records.
std::string join_records(std::span<const std::string> records);

// All of an outcome but its calibrations: quantity, failure, counts, evidence, advice, notes and warnings.
Json report_json(const Outcome& outcome);
std::string encode_report(const Outcome& outcome);

}  // namespace crowdcal
