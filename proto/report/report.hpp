#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/data/outcome.hpp"

namespace crowdcal {

// The report loads nothing and runs nothing.
inline constexpr std::string_view kReportPolicy = "default-src 'none'; style-src 'unsafe-inline'";

// One printable page with a run's checks, plots and calibrations. There is one outcome for each quantity. It leaves out
// positions, the times of readings, and who met whom.
std::string report_html(std::string_view title, std::int64_t computed_at_ms, std::span<const Outcome> outcomes,
                        std::span<const QuantitySettings> quantities);

}  // namespace crowdcal
