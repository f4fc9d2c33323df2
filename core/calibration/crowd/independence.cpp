#include "core/calibration/crowd/independence.hpp"

#include <algorithm>
#include <array>

#include "core/support/parallel.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal::crowd {
namespace {

// Of the levels at rendezvous. It takes only a few of each stay, or one long stay would pass for the whole campaign.
double variance_of_levels(const Network& network, std::span<const Comparison> comparisons,
                          const std::vector<bool>& in_long_stay) {
  constexpr std::size_t kMostLevels = 16;
  std::vector<std::uint32_t> met;
  for (std::uint32_t k = 0; k < network.observations.size(); ++k) {
    if (network.observations[k].kind == MeetingKind::kRendezvous && !in_long_stay[k]) met.push_back(k);
  }
  for (const std::vector<std::uint32_t>& stay : network.long_stays) {
    for (std::size_t index = 0; index < stay.size(); index += 1 + stay.size() / kMostLevels) met.push_back(stay[index]);
  }
  return square(robust_sd(sample_of(met.size(), [&](std::size_t index) { return comparisons[met[index]].peers; })));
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

// Sums over one day's weights w and standard residuals z.
struct Day {
  double w = 0;
  double ww = 0;
  double wz = 0;
  double wzz = 0;
  double wwzz = 0;

  void operator+=(const Day& other) {
    *this = {w + other.w, ww + other.ww, wz + other.wz, wzz + other.wzz, wwzz + other.wwzz};
  }
};

// For each instrument and scope.
std::vector<std::array<Clustering, 2>> cluster_by_day(const Network& network, std::span<const Comparison> comparisons,
                                                      std::span<const double> credit, unsigned threads) {
  const Ranges ranges(comparisons.size(), comparisons.size() / (10 * network.days.size() + 1));
  const std::vector<Day> days = ranges.sum(threads, [&](std::size_t first, std::size_t last) {
    std::vector<Day> sums(network.days.size());
    for (std::size_t k = first; k < last; ++k) {
      const double z = comparisons[k].trust * comparisons[k].residual() / std::sqrt(comparisons[k].variance());
      const double w = credit[network.observations[k].cell];
      sums[network.observations[k].day] += {w, w * w, w * z, w * z * z, square(w * z)};
    }
    return sums;
  });
  std::vector<std::array<Clustering, 2>> clusterings(network.instruments.size());
  for (std::size_t index = 0; index < days.size(); ++index) {
    const Day& day = days[index];
    Clustering& own = clusterings[network.days[index].instrument][network.days[index].scope];
    own.products += square(day.wz) - day.wwzz;
    own.pairs += square(day.w) - day.ww;
    own.squares += day.wzz;
    own.count += day.w;
    own.days += day.w > 0 ? 1 : 0;
  }
  return clusterings;
}

}  // namespace

std::vector<double> credit_stays(const Network& network, std::span<const Comparison> comparisons) {
  std::vector<double> credit(network.cells(), 1);
  if (network.long_stays.empty()) return credit;
  std::vector<bool> in_long_stay(network.observations.size());
  for (const std::vector<std::uint32_t>& stay : network.long_stays) {
    for (const std::uint32_t k : stay) in_long_stay[k] = true;
  }
  const double level_variance = variance_of_levels(network, comparisons, in_long_stay);
  if (!(level_variance > 0)) return credit;

  for (std::size_t cell = 0; cell < credit.size(); ++cell) {
    const auto members = std::ranges::subrange(in_long_stay.begin() + network.cell_start[cell],
                                               in_long_stay.begin() + network.cell_start[cell + 1]);
    if (std::ranges::all_of(members, std::identity{})) credit[cell] = 0;
  }
  for (const std::vector<std::uint32_t>& stay : network.long_stays) {
    Moments shared;
    for (const std::uint32_t k : stay)
      shared.add(comparisons[k].own, comparisons[k].peers, std::min(comparisons[k].trust, 1.0));
    const double share =
        std::min(1.0, (2 + std::max(shared.xy(), 0.0) / level_variance) / static_cast<double>(stay.size()));
    for (const std::uint32_t k : stay) {
      double& cell = credit[network.observations[k].cell];
      cell = std::max(cell, share);
    }
  }
  return credit;
}

std::vector<double> discount_shared_errors(const Network& network, std::span<const Comparison> comparisons,
                                           std::vector<double> credit, unsigned threads) {
  constexpr double kTypicalCountsAsDays = 10;
  const std::vector<std::array<Clustering, 2>> clusterings = cluster_by_day(network, comparisons, credit, threads);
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
  Ranges(network.cells()).run(threads, [&](std::size_t first, std::size_t last) {
    for (std::size_t cell = first; cell < last; ++cell) {
      double sum = 0;
      for (const Observation& observation : network.cell(cell))
        sum += log_inflation[observation.instrument][observation.scope()];
      credit[cell] *= std::exp(-sum / static_cast<double>(network.cell(cell).size()));
    }
  });
  return credit;
}

}  // namespace crowdcal::crowd
