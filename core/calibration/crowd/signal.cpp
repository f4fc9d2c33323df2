#include "core/calibration/crowd/signal.hpp"

#include <algorithm>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

struct Sums {
  Moments with_peers;
  Moments levels;
  double chance_variance = 0;
  double unowned_noise = 0;

  void operator+=(const Sums& other) {
    with_peers += other.with_peers;
    levels += other.levels;
    chance_variance += other.chance_variance;
    unowned_noise += other.unowned_noise;
  }

  Signal signal() const {
    constexpr double kLeastCorrelation = 0.15;  // Below it, the way in which peers are averaged could be the cause.
    if (!(with_peers.xy() > kLeastCorrelation * std::sqrt(with_peers.xx() * with_peers.yy()) && levels.xx() > 0))
      return {.mean_level = levels.mean_x()};
    // The truth lies anywhere between the two one-sided regressions, which differ by noise over signal.
    return {with_peers.xy() / std::sqrt(chance_variance), std::min(with_peers.xy() / levels.xx(), 1.0),
            unowned_noise / with_peers.xy() / std::sqrt(12), levels.mean_x()};
  }
};

}  // namespace

std::vector<Signal> measure_signals(const Fit& fit, bool with_districts, const Links& links) {
  const Network& network = fit.network();
  const std::size_t instruments = network.instruments.size();
  const auto slot = [&](std::uint32_t index) {
    return network.instruments[index].is_reference ? instruments + links.group[index] : index;
  };
  const Ranges ranges(network.observations.size(), network.observations.size() / (50 * instruments));
  const std::vector<Sums> sums = ranges.sum(fit.threads(), [&](std::size_t first_k, std::size_t last_k) {
    std::vector<Sums> part(2 * instruments);
    for (std::size_t k = first_k; k < last_k; ++k) {
      const Observation& observation = network.observations[k];
      if (!with_districts && observation.kind == MeetingKind::kDistrict) continue;
      const Comparison& comparison = fit.comparisons()[k];
      // Weights that fall with the residual would make even pure noise agree, so only outliers are left out.
      const double weight = comparison.is_outlier() ? 0 : fit.independence()[observation.cell] / comparison.variance();
      Sums& own = part[slot(observation.instrument)];
      own.with_peers.add(comparison.own, comparison.peers, weight);
      own.levels.add(fit.at().levels[observation.cell], 0, weight);
      own.chance_variance += weight * comparison.own_variance * comparison.peers_variance / comparison.variance();
      if (network.cell(observation.cell).size() > 2) continue;
      const std::uint32_t first = network.cell_start[observation.cell];
      own.unowned_noise += weight * (fit.noise().lasting_variance(first) + fit.noise().lasting_variance(first + 1));
    }
    return part;
  });
  std::vector<Signal> signals;
  signals.reserve(instruments);
  for (std::uint32_t index = 0; index < instruments; ++index) signals.push_back(sums[slot(index)].signal());
  return signals;
}

}  // namespace crowdcal::crowd
