#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/decode_failure.hpp"

namespace crowdcal {

// Keys, and values as text: a number with all its digits, nothing for null, and "{...}" or "[...]" for a nested one.
using JsonMembers = std::vector<std::pair<std::string_view, std::string_view>>;

// Walks one object, an array of them, or JSON lines, until `take` returns false. A row that is no object is null.
[[nodiscard]] std::optional<DecodeFailure> for_each_json_row(
    std::string_view body, const std::function<bool(std::size_t row, const JsonMembers* members)>& take);

}  // namespace crowdcal
