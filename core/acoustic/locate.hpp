#pragma once

#include <optional>
#include <span>

#include "core/acoustic/array.hpp"
#include "core/support/result.hpp"
#include "core/support/run_options.hpp"

namespace crowdcal {

[[nodiscard]] std::optional<Failure> check(const ArraySettings& settings);

// Finds where the microphones and the sounds are. A microphone that the data cannot place gets a reason instead.
// Of two arrivals with one event and microphone the later row counts; otherwise their order changes nothing.
// It fails only on bad settings, too many microphones or a request to stop.
Result<Geometry> locate(std::span<const Arrival> arrivals, const ArraySettings& settings, const RunOptions& run = {});

// The method's best fit, whether or not the data fix it, without anchors or errors. For comparing methods.
Result<Geometry> fit_unchecked(std::span<const Arrival> arrivals, const ArraySettings& settings);

// Whether the pattern of who heard what lets the method run on every microphone and event.
[[nodiscard]] bool is_usable_mask(std::span<const Arrival> arrivals, ArrayMethod method);

}  // namespace crowdcal
