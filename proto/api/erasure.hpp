#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/support/result.hpp"

namespace crowdcal {

struct ErasureReceipt {
  std::int64_t erased = 0;
  bool overwritten = false;
  std::int64_t run = 0;
};

std::string encode_erasure_receipt(const ErasureReceipt& receipt);

// A run's report without the entries of its lists that name any of the sensors.
std::string report_without(std::string_view report, const std::set<std::string>& sensors);

// {"days": 90}, or null for no end.
Result<std::optional<std::int64_t>> decode_retention(std::string_view text);
std::string encode_retention(std::optional<std::int64_t> days);

}  // namespace crowdcal
