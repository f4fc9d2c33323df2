#include "core/calibration/crowd/independence.hpp"

#include <algorithm>
#include <array>

#include "core/support/parallel.hpp"
#include "core/support/runs.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

// An unbroken run of one instrument's rendezvous in one place.
struct Stay {
  std::size_t last = 0;  // Into its `met`. It starts where the one before ends.
  double windows = 0;
  double variation = 0;  // The sum of squares that its level and its peers' share.
};

struct Stays {
  std::vector<std::uint32_t> met;
  std::vector<Stay> stays;
  std::vector<double> levels;  // Only a few of each stay, or one long stay would pass for the whole campaign.
};

Stays find_stays(const Network& network, const Instrument& instrument, std::span<const Comparison> comparisons,
                 const QuantitySettings& settings) {
  constexpr std::size_t kMostLevels = 16;
  constexpr double kLeastDegreeM = 110'000;
  Stays found;
  std::vector<std::uint32_t>& met = found.met;
  std::ranges::copy_if(instrument.observations, std::back_inserter(met),
                       [&](std::uint32_t k) { return network.observations[k].kind == MeetingKind::kRendezvous; });
  const std::int64_t longest_break_ms = 3 * window_ms(settings);
  for (std::size_t first = 0, last = 0; first < met.size(); first = last) {
    const Position place = network.observations[met[first]].visit().position;
    for (++last; last < met.size() && network.time_ms(met[last]) - network.time_ms(met[last - 1]) <= longest_break_ms;
         ++last) {
      const Position here = network.observations[met[last]].visit().position;
      if (std::abs(here.lat - place.lat) * kLeastDegreeM > settings.distance_m ||
          (here != place && distance_m(here, place) > settings.distance_m))
        break;
    }
    Moments shared;
    for (std::size_t index = first; index < last; ++index)
      shared.add(comparisons[met[index]].own, comparisons[met[index]].peers,
                 std::min(comparisons[met[index]].trust, 1.0));
    for (std::size_t index = first; index < last; index += 1 + (last - first) / kMostLevels)
      found.levels.push_back(comparisons[met[index]].peers);
    found.stays.push_back({last, static_cast<double>(last - first), std::max(shared.xy(), 0.0)});
  }
  return found;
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

struct Residual {
  double z = 0;
  double weight = 0;
  std::int64_t day = 0;
  std::size_t scope = 0;
};

std::array<Clustering, 2> cluster_by_day(const Instrument& instrument, std::span<const Residual> residuals) {
  struct Day {
    double sum = 0;
    double squares = 0;
    double weights = 0;
    double weight_squares = 0;
  };
  std::array<Clustering, 2> clusterings;
  for_each_run(
      instrument.observations, [&](std::uint32_t k) { return residuals[k].day; },
      [&](std::span<const std::uint32_t> run) {
        std::array<Day, 2> days;
        for (const std::uint32_t k : run) {
          const Residual& residual = residuals[k];
          Day& day = days[residual.scope];
          day.sum += residual.weight * residual.z;
          day.squares += square(residual.weight * residual.z);
          day.weights += residual.weight;
          day.weight_squares += square(residual.weight);
          clusterings[residual.scope].squares += residual.weight * square(residual.z);
        }
        for (std::size_t scope = 0; scope < 2; ++scope) {
          const Day& day = days[scope];
          clusterings[scope].products += square(day.sum) - day.squares;
          clusterings[scope].pairs += square(day.weights) - day.weight_squares;
          clusterings[scope].count += day.weights;
          clusterings[scope].days += day.weights > 0 ? 1 : 0;
        }
      });
  return clusterings;
}

}  // namespace

std::vector<double> credit_stays(const Campaign& campaign, const Network& network,
                                 std::span<const Comparison> comparisons) {
  std::vector<Stays> all(network.instruments.size());
  parallel_for(all.size(), campaign.options.threads, [&](std::size_t index) {
    all[index] = find_stays(network, network.instruments[index], comparisons, campaign.settings);
  });
  std::vector<double> levels;
  for (const Stays& own : all) levels.insert(levels.end(), own.levels.begin(), own.levels.end());
  const double level_variance = square(robust_sd(std::move(levels)));

  std::vector<double> credit(network.cells());
  for (std::size_t cell = 0; cell < credit.size(); ++cell)
    credit[cell] = network.cell(cell)[0].kind == MeetingKind::kRendezvous ? 0 : 1;
  for (const Stays& own : all) {
    std::size_t index = 0;
    for (const Stay& stay : own.stays) {
      const double share = level_variance > 0 ? std::min(1.0, (2 + stay.variation / level_variance) / stay.windows) : 1;
      for (; index < stay.last; ++index) {
        double& cell = credit[network.observations[own.met[index]].cell];
        cell = std::max(cell, share);
      }
    }
  }
  return credit;
}

std::vector<double> discount_shared_errors(const Campaign& campaign, const Network& network,
                                           std::span<const Comparison> comparisons, std::vector<double> credit) {
  constexpr double kTypicalCountsAsDays = 10;
  std::vector<Residual> residuals(network.observations.size());
  Ranges(residuals.size())
      .run(campaign.options.threads, [&](std::size_t /*range*/, std::size_t first, std::size_t last) {
        for (std::size_t k = first; k < last; ++k) {
          const Observation& observation = network.observations[k];
          residuals[k] = {comparisons[k].trust * comparisons[k].residual() / std::sqrt(comparisons[k].variance()),
                          credit[observation.cell], day_of(network.time_ms(k)), observation.scope()};
        }
      });
  std::vector<std::array<Clustering, 2>> clusterings(network.instruments.size());
  parallel_for(clusterings.size(), campaign.options.threads,
               [&](std::size_t index) { clusterings[index] = cluster_by_day(network.instruments[index], residuals); });
  std::array<Moments, 2> typical;
  for (const std::array<Clustering, 2>& own : clusterings) {
    for (std::size_t scope = 0; scope < 2; ++scope) {
      if (own[scope].pairs > 0) typical[scope].add(own[scope].shared(), 0, own[scope].days - 1);
    }
  }
  std::vector<std::array<double, 2>> log_inflation(network.instruments.size());
  for (std::size_t index = 0; index < log_inflation.size(); ++index) {
    for (std::size_t scope = 0; scope < 2; ++scope) {
      const Clustering& own = clusterings[index][scope];
      if (own.pairs <= 0) continue;
      // A line fitted to d days takes up about two of them.
      const double shared =
          std::lerp(typical[scope].mean_x(), own.shared(), own.days / (own.days + kTypicalCountsAsDays)) *
          (own.days + 2) / own.days;
      log_inflation[index][scope] = std::log1p(std::clamp(shared, 0.0, 1.0) * own.pairs / own.count);
    }
  }
  for (std::size_t cell = 0; cell < network.cells(); ++cell) {
    double sum = 0;
    for (const Observation& observation : network.cell(cell))
      sum += log_inflation[observation.instrument][observation.scope()];
    credit[cell] *= std::exp(-sum / static_cast<double>(network.cell(cell).size()));
  }
  return credit;
}

}  // namespace crowdcal::crowd
