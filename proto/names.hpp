#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "core/data/calibration.hpp"
#include "core/data/sensor.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {

// The public names of each enumeration's values, in their order.
template <class Enum>
inline constexpr std::nullptr_t kNames = nullptr;
template <>
inline constexpr auto kNames<Status> =
    std::to_array<std::string_view>({"reference", "absolute", "inferred", "relative", "uncalibrated", "faulty"});
template <>
inline constexpr auto kNames<Method> =
    std::to_array<std::string_view>({"auto", "in-cal", "acin-cal", "spin-cal", "spain-cal", "completion", "multi-hop"});
template <>
inline constexpr auto kNames<Response> = std::to_array<std::string_view>({"linear", "offset"});
template <>
inline constexpr auto kNames<Scale> = std::to_array<std::string_view>({"linear", "decibel"});
template <>
inline constexpr auto kNames<Role> = std::to_array<std::string_view>({"sensor", "reference"});
template <>
inline constexpr auto kNames<Stamp> = std::to_array<std::string_view>({"start", "end"});

template <class Enum>
std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<std::size_t>(value));
}

// The value of that name, in any letter case.
template <class Enum>
std::optional<Enum> named(std::string_view name) {
  for (std::size_t index = 0; index < kNames<Enum>.size(); ++index) {
    if (same_but_for_case(kNames<Enum>[index], name)) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace crowdcal
