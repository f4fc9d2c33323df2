#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/data/outcome.hpp"
#include "core/scene/track.hpp"

namespace crowdcal {

// Adds to a finished outcome, in plain words, what the run left out or followed, and what needs looking into.
void add_remarks(std::span<const TrackReport> reports, Outcome& outcome);

// Adds "what: a, b, c and 4 more." for the sensors whose index is `concerned`, if there are any.
void name_those(const Outcome& outcome, std::string_view what, const std::function<bool(std::size_t)>& concerned,
                std::vector<std::string>& remarks);

}  // namespace crowdcal
