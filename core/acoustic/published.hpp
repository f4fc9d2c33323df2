#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "core/acoustic/model.hpp"

// The published methods. All take the far field, one clock and least squares.
namespace crowdcal::acoustic {

// The paper's two half steps in turn, from the fit's positions.
void alternate(const Problem& problem, Fit& fit, int rounds);

std::optional<std::size_t> complete_column(const Problem& problem);
bool is_complete(const Problem& problem);

// These two return the fits from ten random starts, the best first.
std::vector<Fit> fit_krekovic(const Problem& problem, const std::stop_token& stop);
std::vector<Fit> fit_alternating(const Problem& problem, std::size_t column, const std::stop_token& stop);
Fit fit_svd(const Problem& problem);

}  // namespace crowdcal::acoustic
