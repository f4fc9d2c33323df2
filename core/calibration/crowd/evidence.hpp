#pragma once

#include <optional>
#include <span>

#include "core/calibration/crowd/fit.hpp"
#include "core/data/outcome.hpp"

namespace crowdcal::crowd {

// Checks of the fit against data that it is then made to forget, and against the references beside its sensors.
// The noise and the priors' spreads are not learned again for these: they are a handful of numbers, shared by all.
// A large network is refitted on its excerpt, so the figures err a little on the high side.
Evidence gather_evidence(const Campaign& campaign, const Fit& fit, std::span<const std::optional<Line>> scales);

}  // namespace crowdcal::crowd
