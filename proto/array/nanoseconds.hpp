#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/support/result.hpp"
#include "proto/text/number.hpp"

namespace crowdcal {

// Seconds from any zero, or RFC 3339, to the nanosecond.
Result<std::int64_t> parse_time_ns(std::string_view text, DecimalMark mark = DecimalMark::kPoint);

// A count of nanoseconds, within the same range.
Result<std::int64_t> parse_whole_ns(std::string_view text);

// Seconds with all nine decimals.
std::string format_seconds(std::int64_t time_ns);

}  // namespace crowdcal
