#pragma once

#include <utility>
#include <vector>

#include "core/acoustic/model.hpp"

// Solves for one source or one microphone with all else held. These are the moves that leave local minima.
namespace crowdcal::acoustic {

// Gives each event the plane wave of least squares, globally.
void fit_plane_waves(const Problem& problem, Fit& fit);

// Takes each source a step downhill. Returns the cost.
double polish_sources(const Problem& problem, Fit& fit);

// Fits each source that has outliers again, from the best of many small samples of its entries.
void reseat_sources(const Problem& problem, Fit& fit, Random& random);

// Tries each microphone that has many outliers at other places.
void reseat_microphones(const Problem& problem, Fit& fit, Random& random);

// The microphones whose mirror images in the plane of their sources fit nearly as well, and those images.
std::vector<std::pair<std::size_t, Vector4d>> plausible_mirrors(const Problem& problem, const Fit& fit);

}  // namespace crowdcal::acoustic
