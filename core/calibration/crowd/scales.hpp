#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/calibration/crowd/certainty.hpp"

namespace crowdcal::crowd {

// For each instrument, what its group's levels y mean: true = offset + gain * y. A reference settles that, even through
// a loose tie. Without one, the group's mean offset and gain are made the datasheet's. It is absent where nobody in the
// group is calibrated, so that the fitted values are only noise.
std::vector<std::optional<Line>> settle_scales(const Fit& fit, std::span<const Verdict> verdicts,
                                               const QuantitySettings& settings);

// A node's line as the user sees it, raw = offset + gain * true, given the instrument's start and its group's scale.
Line line_of(const Fit& fit, std::uint32_t node, Line start, Line scale);

constexpr bool is_tied(Status status) { return status == Status::kAbsolute || status == Status::kInferred; }

}  // namespace crowdcal::crowd
