#include <benchmark/benchmark.h>

#include <algorithm>
#include <vector>

#include "core/acoustic/locate.hpp"
#include "core/simulation/array.hpp"

namespace crowdcal {
namespace {

// From named arrivals to positions with error estimates, on one thread. Several scenes take turns, and the median
// error is shown beside the time, so that neither a lucky scene nor a wrong answer passes for speed.
void locate_array(benchmark::State& state, ArrayWorld world, ArrayMethod method) {
  std::vector<ArrayScene> scenes(world.events < 100 ? 100 : 3);
  for (ArrayScene& scene : scenes) {
    scene = simulate_array(world);
    ++world.seed;
  }
  const ArraySettings settings{.dimensions = world.dimensions, .method = method};
  std::vector<Geometry> found(scenes.size());
  std::size_t turn = 0;
  std::size_t entries = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const std::size_t index = turn++ % scenes.size();
    found[index] = *locate(scenes[index].arrivals, settings);
    entries += scenes[index].arrivals.size();
  }
  std::vector<double> errors(std::min(turn, scenes.size()));
  for (std::size_t index = 0; index < errors.size(); ++index)
    errors[index] = position_rmse(found[index], scenes[index].truth);
  std::ranges::sort(errors);
  state.counters["rmse_mm"] = 1000 * errors[errors.size() / 2];
  state.SetItemsProcessed(entries);
}

constexpr ArrayWorld kPaper{.noise_m = 0.01};
constexpr ArrayWorld kFar{.microphones = 48, .events = 540, .dimensions = 3, .noise_m = 0.002};
constexpr ArrayWorld kEchoes{
    .microphones = 48, .events = 540, .dimensions = 3, .source_range_m = 3, .noise_m = 0.002, .echoes = 0.05};
constexpr ArrayWorld kLong{.microphones = 48, .events = 5400, .dimensions = 3, .noise_m = 0.002};
constexpr ArrayWorld kSparse{.microphones = 200, .events = 2000, .dimensions = 3, .missing = 0.9, .noise_m = 0.002};

BENCHMARK_CAPTURE(locate_array, 6x5_krekovic, kPaper, ArrayMethod::kKrekovic)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(locate_array, 6x5, kPaper, ArrayMethod::kAuto)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(locate_array, 48x540_krekovic, kFar, ArrayMethod::kKrekovic)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(locate_array, 48x540, kFar, ArrayMethod::kAuto)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(locate_array, 48x540_near_echoes, kEchoes, ArrayMethod::kAuto)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(locate_array, 48x5400, kLong, ArrayMethod::kAuto)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(locate_array, 200x2000_sparse, kSparse, ArrayMethod::kAuto)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace crowdcal
