#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace crowdcal {

// A finite number as programs write it, correctly rounded. An empty text, NaN, null, NA and the like are kMissing.
std::optional<double> parse_number(std::string_view text);

enum class DecimalMark { kUnknown, kPoint, kComma };

// Also takes numbers as spreadsheets write them: "21,4", "1.013,2", "1 013.2". Only "1,234" and "1.234" depend on
// `mark`. If that is unknown, the first is refused and the second has a decimal point.
std::optional<double> parse_number(std::string_view text, DecimalMark mark);
// Degrees have no thousands, so whichever mark they have is the decimal one.
std::optional<double> parse_degrees(std::string_view text);
// The mark that this text can only have been written with.
DecimalMark decimal_mark_of(std::string_view text);

// The shortest text that reads back as the same number, or nothing for a missing one.
void append_number(std::string& out, double value);

}  // namespace crowdcal
