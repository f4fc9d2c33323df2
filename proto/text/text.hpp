#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crowdcal {

inline constexpr std::size_t kMaxNameBytes = 128;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
// Visible ASCII.
constexpr bool is_plain(char c) { return c > ' ' && c <= '~'; }

// Without the spaces around it, no-break and zero-width ones included.
std::string_view trimmed(std::string_view text);
std::string_view without_bom(std::string_view text);
// The trimmed parts that are not empty.
std::vector<std::string> split_list(std::string_view text, std::string_view separators);

bool same_but_for_case(std::string_view one, std::string_view other);
// In lower case and without spaces, hyphens and underscores, so that "Sensor ID" matches "sensor_id".
std::string folded(std::string_view text);

bool is_utf8(std::string_view text);
// With "?" for whatever a terminal would obey or could not show.
std::string printable(std::string_view text);
// Users' text for a message: printable, cut short if long, and in double quotes.
std::string in_quotes(std::string_view text);

// Why this cannot name a sensor or a value, as the end of a sentence: "is empty".
std::optional<std::string> name_fault(std::string_view name);
// The same for a name that is also a segment of URLs, as a sensor's or a quantity's is.
std::optional<std::string> path_name_fault(std::string_view name);

// Whether this is meant as JSON rather than CSV, by its start.
bool looks_like_json(std::string_view text);

// "line 3, column 14"
std::string place_in(std::string_view text, std::size_t offset);

}  // namespace crowdcal
