#pragma once

#include <optional>
#include <string_view>

#include "core/acoustic/array.hpp"
#include "core/support/result.hpp"
#include "proto/json_fwd.hpp"
#include "proto/names.hpp"

namespace crowdcal {

class ObjectReader;

template <>
inline constexpr auto kNames<ArrayMethod> = std::to_array<std::string_view>({"auto", "krekovic", "svd", "alternating"});
template <>
inline constexpr auto kNames<Clocks> = std::to_array<std::string_view>({"shared", "free"});

// The member `array` of a campaign's settings, if there is one.
std::optional<ArraySettings> read_array_settings(ObjectReader& campaign);
Json array_settings_json(const ArraySettings& settings);

// A CSV with `microphone`, `x`, `y` and, in three dimensions, `z`. A row with no coordinates is no anchor.
Result<Anchors> decode_anchors(std::string_view text, int dimensions);

}  // namespace crowdcal
