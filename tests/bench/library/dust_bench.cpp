// How soon each solver reaches a gain RMSE of 1e-7 on the scene of Dorffer et al.: medians of 40 draws, in CPU time.

#include <benchmark/benchmark.h>

#include <ctime>

#include "core/calibration/paper/informed.hpp"
#include "core/calibration/paper/multiplicative.hpp"
#include "core/simulation/dust.hpp"
#include "core/support/statistics.hpp"

namespace crowdcal {
namespace {

constexpr std::uint64_t kDraws = 40;
constexpr double kSuccess = 1e-7;

// The least of a few runs, so that neither solver pays for a cold cache or a busy machine.
template <class Work>
double cpu_ms(Work work) {
  constexpr int kRuns = 3;
  double least = kInfinity;
  for (int run = 0; run < kRuns; ++run) {
    const std::clock_t start = std::clock();
    benchmark::DoNotOptimize(work());
    least = std::min(least, 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return least;
}

// Counted beforehand, so that the rules are not timed while they are scored. The paper stops at the same limit.
std::size_t iterations_needed(const Dust& dust, const Priors& priors, std::uint64_t seed) {
  constexpr std::size_t kLimit = 500'000;
  MultiplicativeRules rules(dust.matrix, priors, seed);
  std::size_t count = 0;
  for (; count < kLimit && dust.gain_rmse(rules.factors().lines) >= kSuccess; ++count) rules.iterate(1);
  return count;
}

void dust_engine_against_rules(benchmark::State& state, double mu) {
  std::vector<double> rules_ms;
  std::vector<double> engine_ms;
  std::vector<double> with_statuses_ms;
  while (state.KeepRunning()) {
    for (std::uint64_t seed = 0; seed < kDraws; ++seed) {
      const Dust dust = simulate_dust({.seed = seed});
      const Priors priors{dust.mean_line(), mu};
      const std::size_t iterations = iterations_needed(dust, priors, seed);
      rules_ms.push_back(cpu_ms([&] {
        MultiplicativeRules rules(dust.matrix, priors, seed);
        rules.iterate(iterations);
        return rules.factors().lines;
      }));
      // ACIN-cal needs the statuses, to know whose mean to hold.
      const auto engine = [&] {
        return mu > 0 ? fit_informed(dust.matrix, priors).lines : minimise_in_cal(Objective(dust.matrix, priors)).lines;
      };
      if (!(dust.gain_rmse(engine()) < kSuccess)) return state.SkipWithError("the engine missed the gains");
      engine_ms.push_back(cpu_ms(engine));
      with_statuses_ms.push_back(cpu_ms([&] { return fit_informed(dust.matrix, priors).lines; }));
    }
  }
  state.counters["rules_ms"] = median(rules_ms);
  state.counters["engine_ms"] = median(engine_ms);
  state.counters["with_statuses_ms"] = median(with_statuses_ms);
  state.counters["ratio"] = median(rules_ms) / median(engine_ms);
}

BENCHMARK_CAPTURE(dust_engine_against_rules, in_cal, 0)->Iterations(1)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(dust_engine_against_rules, acin_cal, 10)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace crowdcal
