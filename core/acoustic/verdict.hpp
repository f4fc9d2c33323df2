#pragma once

#include <string>
#include <vector>

#include "core/acoustic/frame.hpp"

// Decides which microphones the data can place. One that they cannot loses its entries and gets a reason.
namespace crowdcal::acoustic {

using Reasons = std::vector<std::string>;  // By microphone; empty for one that is still in.

void refuse_all(Problem& problem, Reasons& reasons, const std::string& reason);

// Judges by who heard what: it leaves one connected group, in which every microphone and event has a spare entry.
void prune(Problem& problem, Reasons& reasons, const std::vector<Anchor>& anchors);

struct Precision {
  double noise = kMissing;
  std::vector<double> errors;
};

// Judges by the fit: it drops the microphones whose errors are too large and fits the rest again, until all pass.
Precision vet(Problem& problem, Solution& solution, Reasons& reasons, const std::vector<Anchor>& anchors,
              const std::stop_token& stop);

// Whether the microphones lie in one plane, or in two dimensions on one line, as far as the noise can tell.
bool is_flat(const Problem& problem, const Fit& fit, double noise);

}  // namespace crowdcal::acoustic
