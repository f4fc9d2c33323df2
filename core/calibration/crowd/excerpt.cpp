#include "core/calibration/crowd/excerpt.hpp"

#include <algorithm>

#include "core/scene/thinning.hpp"
#include "core/support/parallel.hpp"

namespace crowdcal::crowd {
namespace {

constexpr double kForEachNode = 32;
constexpr double kForAReference = 1000;
constexpr double kLeastInAll = 40'000;

// For each instrument, the share of its cells that it needs.
std::vector<double> shares_needed(const Network& network, const Model& model) {
  const double least_each = kLeastInAll / static_cast<double>(network.instruments.size());
  std::vector<double> shares;
  for (std::size_t index = 0; index < network.instruments.size(); ++index) {
    const Instrument& instrument = network.instruments[index];
    const double needed = instrument.is_reference ? kForAReference : kForEachNode * model.instruments[index].count;
    shares.push_back(std::max(needed, least_each) / static_cast<double>(instrument.observations.size() + 1));
  }
  return shares;
}

}  // namespace

Problem Excerpt::stand_in_for(const Problem& whole) const {
  Problem problem = whole.over(cells);
  for (std::size_t k = 0; k < problem.weights.size(); ++k)
    problem.weights[k] *= stands_for[network.observations[k].cell];
  return problem;
}

std::optional<Excerpt> excerpt_of(const Network& network, const Model& model, unsigned threads) {
  constexpr double kMostShare = 0.4;
  const double most = kMostShare * static_cast<double>(network.observations.size());
  if (most < kLeastInAll) return std::nullopt;
  const std::vector<double> shares = shares_needed(network, model);
  std::vector<double> chances(network.cells());
  std::vector<double> prices(network.cells());  // Below 1 for those that are drawn.
  Ranges(network.cells()).run(threads, [&](std::size_t first, std::size_t last) {
    for (std::size_t cell = first; cell < last; ++cell) {
      for (const Observation& one : network.cell(cell)) chances[cell] = std::max(chances[cell], shares[one.instrument]);
      prices[cell] = lot(network.time_ms(network.cell_start[cell]), 2) / chances[cell];
    }
  });
  const auto instrument_of = std::mem_fn(&Observation::instrument);
  const auto is_link = [&](std::size_t cell) { return is_direct(network.cell(cell)[0].kind); };
  Groups well_joined(network.instruments.size());
  for (std::size_t cell = 0; cell < network.cells(); ++cell) {
    if (prices[cell] < 1 / kBridgeMargin && is_link(cell)) well_joined.join_all(network.cell(cell), instrument_of);
  }
  Excerpt excerpt;
  std::size_t observations = 0;
  for (std::uint32_t cell = 0; cell < network.cells(); ++cell) {
    const bool is_bridge = is_link(cell) && !well_joined.are_joined(network.cell(cell), instrument_of);
    if (prices[cell] >= 1 && !is_bridge) continue;
    excerpt.cells.push_back(cell);
    excerpt.stands_for.push_back(is_bridge ? 1 : std::max(1 / chances[cell], 1.0));
    observations += network.cell(cell).size();
  }
  if (static_cast<double>(observations) > most) return std::nullopt;
  excerpt.network = network_over(network, excerpt.cells, threads);
  return excerpt;
}

}  // namespace crowdcal::crowd
