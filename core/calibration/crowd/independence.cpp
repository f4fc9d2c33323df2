#include "core/calibration/crowd/independence.hpp"

#include <algorithm>
#include <array>

#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

// An unbroken run of one instrument's rendezvous in one place.
using Stay = std::span<const std::uint32_t>;

void find_stays(const Network& network, std::span<const std::uint32_t> met, const QuantitySettings& settings,
                std::vector<Stay>& stays) {
  for (auto first = met.begin(), last = first; first != met.end(); first = last) {
    const Position place = network.observations[*first].visit().position;
    while (++last != met.end() && network.time_ms(*last) - network.time_ms(*(last - 1)) <= 3 * window_ms(settings)) {
      const Position here = network.observations[*last].visit().position;
      if (here != place && distance_m(here, place) > settings.distance_m) break;
    }
    stays.emplace_back(first, last);
  }
}

// A stay counts for two windows, and for each further one by the share of the campaign's variation that it covers:
// little for a night in a garage, all for a month beside a station. A cell counts as much as its freshest member.
std::vector<double> credit_stays(const Network& network, std::span<const Comparison> comparisons,
                                 const QuantitySettings& settings) {
  constexpr std::size_t kMostLevelsOfAStay = 16;  // Or one long stay would pass for the whole campaign.
  std::vector<std::uint32_t> met;
  met.reserve(network.observations.size());
  std::vector<Stay> stays;
  for (const Instrument& instrument : network.instruments) {
    const std::size_t first = met.size();
    std::ranges::copy_if(instrument.observations, std::back_inserter(met),
                         [&](std::uint32_t k) { return network.observations[k].kind == MeetingKind::kRendezvous; });
    find_stays(network, std::span(met).subspan(first), settings, stays);
  }
  std::vector<double> levels;
  for (const Stay stay : stays) {
    for (std::size_t index = 0; index < stay.size(); index += 1 + stay.size() / kMostLevelsOfAStay)
      levels.push_back(comparisons[stay[index]].peers);
  }
  const double level_variance = square(robust_sd(std::move(levels)));

  std::vector<double> credit(network.cells(), 1);
  for (const std::uint32_t k : met) credit[network.observations[k].cell] = 0;
  for (const Stay stay : stays) {
    Moments shared;
    for (const std::uint32_t k : stay) shared.add(comparisons[k].own, comparisons[k].peers);
    const double covered = level_variance > 0 ? std::max(shared.xy(), 0.0) / level_variance : shared.weight();
    for (const std::uint32_t k : stay) {
      double& cell = credit[network.observations[k].cell];
      cell = std::max(cell, std::min(1.0, (2 + covered) / shared.weight()));
    }
  }
  return credit;
}

// Residuals of one day that share a part c of their variance count as m / (1 + (m - 1) c) independent ones.
struct Clustering {
  double products = 0;  // Of distinct residuals of one day.
  double pairs = 0;
  double squares = 0;
  double count = 0;
  double days = 0;

  double shared() const { return pairs * squares > 0 ? (products / pairs) / (squares / count) : 0; }
};

std::size_t scope(const Observation& observation) { return observation.kind == MeetingKind::kDistrict ? 1 : 0; }

std::array<Clustering, 2> cluster_by_day(const Network& network, const Instrument& instrument,
                                         std::span<const Comparison> comparisons, std::span<const double> credit) {
  std::array<Clustering, 2> clusterings;
  for_each_run(
      instrument.observations, [&](std::uint32_t k) { return day_of(network.time_ms(k)); },
      [&](std::span<const std::uint32_t> day) {
        for (std::size_t in_scope = 0; in_scope < 2; ++in_scope) {
          double sum = 0;
          double squares = 0;
          double weights = 0;
          double weight_squares = 0;
          Clustering& clustering = clusterings[in_scope];
          for (const std::uint32_t k : day) {
            if (scope(network.observations[k]) != in_scope) continue;
            const double weight = credit[network.observations[k].cell];
            const double z = comparisons[k].trust * comparisons[k].residual() / std::sqrt(comparisons[k].variance());
            sum += weight * z;
            squares += square(weight * z);
            weights += weight;
            weight_squares += square(weight);
            clustering.squares += weight * z * z;
          }
          clustering.products += square(sum) - squares;
          clustering.pairs += square(weights) - weight_squares;
          clustering.count += weights;
          clustering.days += weights > 0 ? 1 : 0;
        }
      });
  return clusterings;
}

}  // namespace

std::vector<double> independence_of_cells(const Network& network, std::span<const Comparison> comparisons,
                                          const QuantitySettings& settings) {
  constexpr double kTypicalCountsAsDays = 10;
  std::vector<double> credit = credit_stays(network, comparisons, settings);

  std::vector<std::array<Clustering, 2>> clusterings;
  std::array<Moments, 2> typical;
  for (const Instrument& instrument : network.instruments) {
    clusterings.push_back(cluster_by_day(network, instrument, comparisons, credit));
    for (std::size_t in_scope = 0; in_scope < 2; ++in_scope) {
      const Clustering& own = clusterings.back()[in_scope];
      if (own.pairs > 0) typical[in_scope].add(own.shared(), 0, own.days - 1);
    }
  }
  std::vector<std::array<double, 2>> log_inflation(network.instruments.size());
  for (std::size_t index = 0; index < log_inflation.size(); ++index) {
    for (std::size_t in_scope = 0; in_scope < 2; ++in_scope) {
      const Clustering& own = clusterings[index][in_scope];
      if (own.pairs <= 0) continue;
      // A line fitted to d days takes up about two of them.
      const double shared =
          std::lerp(typical[in_scope].mean_x(), own.shared(), own.days / (own.days + kTypicalCountsAsDays)) *
          (own.days + 2) / own.days;
      log_inflation[index][in_scope] = std::log1p(std::clamp(shared, 0.0, 1.0) * own.pairs / own.count);
    }
  }
  for (std::size_t cell = 0; cell < network.cells(); ++cell) {
    double sum = 0;
    for (const Observation& observation : network.cell(cell))
      sum += log_inflation[observation.instrument][scope(observation)];
    credit[cell] *= std::exp(-sum / static_cast<double>(network.cell(cell).size()));
  }
  return credit;
}

}  // namespace crowdcal
