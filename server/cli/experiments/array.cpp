// Section 4 of Kreković et al., with 6 microphones and 5 events in the plane, and a check of the error estimates.

#include "core/simulation/array.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <optional>
#include <span>

#include "core/acoustic/locate.hpp"
#include "core/support/random.hpp"
#include "proto/array/settings.hpp"
#include "server/cli/experiments/experiment.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMicrophones = ArrayWorld{}.microphones;
constexpr std::size_t kEvents = ArrayWorld{}.events;
constexpr std::size_t kEntries = kMicrophones * kEvents;
constexpr double kMetresPerNs = kSpeedOfSound / kSecondNs;

using Mask = std::vector<std::size_t>;  // The indices of the entries that were heard.

// The signal is A' X, whose mean square is 1/3 for microphones that are uniform in a square of side 2.
double noise_at(int snr_db) { return std::sqrt(1.0 / 3) * std::pow(10, -snr_db / 20.0); }

// With `keeps_column`, the first microphone hears everything.
Mask random_mask(std::size_t entries, bool keeps_column, Random& random) {
  Mask mask(kEntries);
  std::ranges::iota(mask, 0);
  while (mask.size() > entries) {
    const std::size_t chosen = random.below(mask.size());
    if (!keeps_column || mask[chosen] % kMicrophones != 0) mask.erase(mask.begin() + chosen);
  }
  return mask;
}

std::vector<Arrival> masked(const ArrayScene& scene, const Mask& mask) {
  std::vector<Arrival> heard;
  for (const std::size_t index : mask) heard.push_back(scene.arrivals[index]);
  return heard;
}

bool is_usable(const Mask& mask, std::span<const Arrival> heard, ArrayMethod method) {
  std::array<bool, kEvents + kMicrophones> occurs{};
  for (const std::size_t index : mask) occurs[index / kMicrophones] = occurs[kEvents + index % kMicrophones] = true;
  return std::ranges::count(occurs, false) == 0 && is_usable_mask(heard, method);
}

struct Score {
  double rmse_d = 0;
  double rmse_x = 0;
};

// RMSE(D) is over the entries that were heard, against their values without noise.
Score score(ArrayMethod method, int snr_db, std::size_t missing, std::uint64_t seed) {
  const ArrayScene clean = simulate_array({.seed = seed});
  const ArrayScene noisy = simulate_array({.noise_m = noise_at(snr_db), .seed = seed});
  Random random(~seed);
  Mask mask;
  while (!is_usable(mask, masked(noisy, mask), ArrayMethod::kAlternating))
    mask = random_mask(kEntries - missing, true, random);
  const Geometry found = fit_unchecked(masked(noisy, mask), {.dimensions = 2, .method = method}).value();

  Point centre{};
  for (const LocatedMicrophone& microphone : found.microphones) {
    for (int axis = 0; axis < 2; ++axis) centre[axis] += (*microphone.position)[axis] / kMicrophones;
  }
  double squares = 0;
  for (const std::size_t index : mask) {
    const LocatedEvent& event = found.events[index / kMicrophones];
    const Point& position = *found.microphones[index % kMicrophones].position;
    double miss = (*event.time_ns - clean.arrivals[index].time_ns) * kMetresPerNs;
    for (int axis = 0; axis < 2; ++axis) miss -= (*event.direction)[axis] * (position[axis] - centre[axis]);
    squares += miss * miss;
  }
  return {std::sqrt(squares / mask.size()), position_rmse(found, clean.truth)};
}

constexpr const char* kScoreHeader = "method,snr_db,missing,rmse_d,rmse_x,failures\n";

// As in the paper, a draw whose RMSE(X) is above 1 is a failure, and is left out of that mean.
std::string score_row(const Draws& draws, std::size_t count, ArrayMethod method, int snr_db, std::size_t missing) {
  const auto scores = draws.run(count, [&](std::size_t draw) { return score(method, snr_db, missing, draw); });
  Score sum;
  double successes = 0;
  for (const Score& one : scores) {
    sum.rmse_d += one.rmse_d;
    if (!(one.rmse_x <= 1)) continue;
    sum.rmse_x += one.rmse_x;
    ++successes;
  }
  return fmt::format("{},{},{},{:.4g},{:.4g},{:.3f}\n", name_of(method), snr_db, missing, sum.rmse_d / scores.size(),
                     sum.rmse_x / successes, 1 - successes / scores.size());
}

std::string against_noise(const Draws& draws) {
  std::string csv = kScoreHeader;
  for (const ArrayMethod method : {ArrayMethod::kKrekovic, ArrayMethod::kAlternating, ArrayMethod::kSvd}) {
    for (int snr_db = 0; snr_db <= 36; snr_db += 6) csv += score_row(draws, 1000, method, snr_db, 0);
  }
  return csv;
}

std::string against_missing(const Draws& draws) {
  std::string csv = kScoreHeader;
  for (const ArrayMethod method : {ArrayMethod::kKrekovic, ArrayMethod::kAlternating}) {
    for (const int snr_db : {12, 24, 36}) {
      for (std::size_t missing = 0; missing <= 10; missing += 2) csv += score_row(draws, 300, method, snr_db, missing);
    }
  }
  return csv;
}

// Beside the paper's test of the mask alone, how often exact times through it really give the geometry.
std::string usable_masks(const Draws& draws) {
  std::string csv = "entries,krekovic,alternating,located\n";
  for (std::size_t entries = 8; entries <= kEntries; ++entries) {
    const auto results = draws.run(1000, [&](std::size_t draw) {
      Random random(~draw);
      const ArrayScene scene = simulate_array({.seed = draw});
      const Mask mask = random_mask(entries, false, random);
      const std::vector<Arrival> heard = masked(scene, mask);
      return std::array{is_usable(mask, heard, ArrayMethod::kKrekovic),
                        is_usable(mask, heard, ArrayMethod::kAlternating),
                        position_rmse(locate(heard, {.dimensions = 2, .method = ArrayMethod::kKrekovic}).value(),
                                      scene.truth) < 1e-3};
    });
    const auto share = [&](std::size_t column) {
      return std::ranges::count_if(results, [&](const auto& row) { return row[column]; }) /
             static_cast<double>(results.size());
    };
    csv += fmt::format("{},{:.3f},{:.3f},{:.3f}\n", entries, share(0), share(1), share(2));
  }
  return csv;
}

struct Miss {
  double distance_m = 0;
  double claimed_m = 0;
};

std::vector<Miss> misses_in(ArrayWorld world, std::uint64_t seed) {
  world.seed = seed;
  const ArrayScene scene = simulate_array(world);
  const Clocks clocks = world.clock_spread_s > 0 ? Clocks::kFree : Clocks::kShared;
  const Geometry found = locate(scene.arrivals, {.dimensions = world.dimensions, .clocks = clocks}).value();
  const std::vector<double> distances = position_misses(found, scene.truth);
  std::vector<Miss> misses;
  for (std::size_t n = 0; n < found.microphones.size(); ++n) {
    if (found.microphones[n].position) misses.push_back({distances[n], found.microphones[n].error_m});
  }
  return misses;
}

std::string error_coverage(const Draws& draws) {
  const auto room = [](ArrayWorld world) {
    world.microphones = 12;
    world.events = 40;
    world.dimensions = 3;
    world.missing = 0.2;
    world.noise_m = 0.01;
    return world;
  };
  const std::vector<std::pair<const char*, ArrayWorld>> worlds = {
      {"paper", {.noise_m = 0.01}},
      {"far", room({})},
      {"free clocks", room({.clock_spread_s = 1})},
      {"near with echoes", room({.source_range_m = 3, .echoes = 0.05})},
      {"inside with echoes", room({.reach_m = {2, 2, 1}, .source_range_m = 1.5, .echoes = 0.05})},
      {"one side", room({.bunching = 0.7})},
      {"flat", room({.reach_m = {1, 1, 0}})},
      {"five places", room({.source_places = 5})}};
  std::string csv = "world,placed,rmse_m,claimed_m,within_twice_claimed\n";
  for (const auto& named : worlds) {
    const auto results = draws.run(60, [&](std::size_t draw) { return misses_in(named.second, draw); });
    Miss squares;
    double count = 0;
    double within = 0;
    for (const std::vector<Miss>& misses : results) {
      for (const Miss& miss : misses) {
        squares.distance_m += miss.distance_m * miss.distance_m;
        squares.claimed_m += miss.claimed_m * miss.claimed_m;
        within += miss.distance_m < 2 * miss.claimed_m ? 1 : 0;
        ++count;
      }
    }
    csv += fmt::format("{},{:.3f},", named.first, count / (results.size() * named.second.microphones));
    csv += count == 0 ? ",,\n"
                      : fmt::format("{:.4f},{:.4f},{:.3f}\n", std::sqrt(squares.distance_m / count),
                                    std::sqrt(squares.claimed_m / count), within / count);
  }
  return csv;
}

}  // namespace

std::vector<Experiment> array_experiments() {
  return {{"array-noise", "error against noise (structure from sound, figure 2a)", against_noise},
          {"array-masks", "the chance that a mask is usable (figure 2b)", usable_masks},
          {"array-missing", "error against missing entries (figure 3)", against_missing},
          {"array-coverage", "whether the microphones' error estimates hold", error_coverage}};
}

}  // namespace crowdcal
