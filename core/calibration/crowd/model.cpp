#include "core/calibration/crowd/model.hpp"

#include <algorithm>
#include <numbers>

namespace crowdcal::crowd {

Model::Model(const Model& whole, std::span<const std::uint32_t> cells)
    : start(whole.start),
      problem(whole.problem.over(cells)),
      priors(whole.priors),
      populations(whole.populations),
      instruments(whole.instruments) {}

void Model::find_slow_directions(const Network& network, std::span<const double> parameters) {
  Range drifting{kInfinity, -kInfinity};
  for (const Nodes& nodes : instruments) {
    if (nodes.knots_ms.size() > 1)
      drifting = {std::min(drifting.low, nodes.knots_ms.front()), std::max(drifting.high, nodes.knots_ms.back())};
  }
  std::vector<std::vector<double>>& directions = problem.slow_directions;
  directions.assign(drifting.low < drifting.high ? 8 : 2, std::vector<double>(parameters.size()));
  const auto move = [&](std::size_t wave, std::uint32_t node, double share) {
    directions[2 * wave][Problem::offset_of(node)] = share * std::exp(parameters[Problem::gain_of(node)]);
    directions[2 * wave + 1][Problem::gain_of(node)] = share;
  };
  for (std::size_t index = 0; index < instruments.size(); ++index) {
    const Nodes& nodes = instruments[index];
    for (std::uint32_t knot = 0; knot < nodes.knots_ms.size(); ++knot) {
      move(0, nodes.first + knot, 1);
      const double phase = std::numbers::pi * (nodes.knots_ms[knot] - drifting.low) / (drifting.high - drifting.low);
      for (std::size_t wave = 1; 2 * wave < directions.size() && network.instruments[index].drifts; ++wave)
        move(wave, nodes.first + knot, std::cos(static_cast<double>(wave) * phase));
    }
  }
  for (const Population& population : populations) {
    move(0, population.node, 1);
    directions[0][Problem::offset_of(population.node + 2)] = 1;
  }
}

void Model::follow_gains(const Network& network, std::span<const double> parameters) {
  for (std::size_t index = 0; index < instruments.size(); ++index) {
    if (instruments[index].knots_ms.empty()) continue;
    const std::uint32_t model = network.instruments[index].model;
    const double gain =
        start.instruments[index].gain * std::exp(parameters[Problem::gain_of(instruments[index].first)]);
    const double mean = std::exp(parameters[Problem::gain_of(populations[model].node)]);
    problem.penalties[instruments[index].offset_penalty].terms.back().share =
        std::min(gain / start.models[model].gain - mean, 2 * mean);
  }
}

double Model::corrected(const Network& network, std::uint32_t observation, std::span<const double> parameters) const {
  std::span<const Problem::Term> terms = problem.terms_of(observation);
  if (network.observations[observation].kind == MeetingKind::kDistrict)
    terms = terms.first(terms.size() - kTermsOfASite);
  Line line{0, 0};
  for (const Problem::Term& term : terms) {
    line.offset += term.share * parameters[Problem::offset_of(term.index)];
    line.gain += term.share * parameters[Problem::gain_of(term.index)];
  }
  return (problem.values[observation] - line.offset) / std::exp(line.gain);
}

}  // namespace crowdcal::crowd
