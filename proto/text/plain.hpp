#pragma once

#include <cstdint>
#include <string_view>

namespace crowdcal {

// Short cuts for the spellings that files hold by the million. They agree with parse_number() and parse_time(), which
// take what these do not. They return no optional, because that would go through memory.

// A finite number without a plus sign, or else kMissing.
double plain_number(std::string_view text);
// A time spelt like "2026-03-02T08:00:10Z", or else kBeforeAll.
std::int64_t plain_time(std::string_view text);

}  // namespace crowdcal
