#pragma once

#include <string>

#include "core/acoustic/array.hpp"
#include "core/acoustic/survey.hpp"

// Tests the claim that all microphones share a clock. A fit that takes it on trust can bend the whole array to mimic
// one late microphone, and its residuals are then too small to show it in the errors.
namespace crowdcal::acoustic {

// Whether a fit with a shared clock gives cause to search again with free ones. It costs about one step of a fit.
bool hints_at_offsets(const Problem& problem, const Fit& fit);

// A fit whose residuals can be compared with those of another survey of the same arrivals.
struct SurveyFit {
  const Survey& survey;
  const Problem& problem;
  const Fit& fit;
};

// Whether free clocks explain the times better than chance would let them.
enum class Offsets { kNone, kPossible, kShown };
Offsets judge_offsets(const SurveyFit& shared, const SurveyFit& free);

// Tells the user that offsets were fitted unasked, and which is the largest.
std::string offsets_warning(const Geometry& geometry);

}  // namespace crowdcal::acoustic
