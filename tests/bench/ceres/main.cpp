// usage: bench_ceres SENSORS THREADS [SOLVER... | none]
// Times the engine, and then Ceres's solvers on the same problem from the same start. It prints a line of JSON for
// each.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <string>

#include "core/calibration/engine/minimise.hpp"
#include "tests/bench/ceres/network.hpp"
#include "tests/bench/ceres/peer.hpp"

namespace crowdcal {
namespace {

constexpr double kTolerance = 1e-9;  // Of the cost: both must come this near the minimum.
constexpr double kRepeatSeconds = 0.5;

Solved solve_with_engine(const Problem& problem, const MinimiseOptions& options) {
  Solved solved{.parameters = std::vector<double>(problem.parameters())};
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  const Minimum minimum = minimise(problem, solved.parameters, options);
  solved.cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  solved.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  solved.iterations = minimum.iterations;
  solved.arrived = minimum.converged;
  return solved;
}

template <class Solve>
Solved fastest_of_a_few(Solve solve) {
  Solved best = solve();
  for (double spent = best.seconds; best.arrived && spent < kRepeatSeconds;) {
    Solved again = solve();
    spent += again.seconds;
    if (again.arrived && again.seconds < best.seconds) best = std::move(again);
  }
  return best;
}

void compare(std::uint32_t sensors, unsigned threads, const std::vector<std::string_view>& solvers) {
  const Problem problem = simulate_network(sensors, 1);
  const std::vector<double> minimum = solve_with_engine(problem, {.threads = threads}).parameters;
  const double least_cost = evaluate(problem, minimum).cost;
  // Both answers are judged by one cost, and from either side: a lower one would show that the engine stopped short.
  const auto report = [&](std::string_view solver, const Solved& solved) {
    const double excess = evaluate(problem, solved.parameters).cost / least_cost - 1;
    double gap = 0;
    for (std::size_t index = 0; index < minimum.size(); ++index) {
      gap = std::max(gap, std::abs(solved.parameters[index] - minimum[index]));
    }
    fmt::print(R"({{"solver": "{}", "observations": {}, "seconds": {:.4g}, "cpu_seconds": {:.4g}, "iterations": {}, )"
               R"("same_minimum": {}, "excess_cost": {:.2g}, "parameter_gap": {:.2g}}})"
               "\n",
               solver, problem.values.size(), solved.seconds, solved.cpu_seconds, solved.iterations,
               solved.arrived && std::abs(excess) <= kTolerance, excess, gap);
    std::fflush(stdout);
  };

  const MinimiseOptions options{.relative_tolerance = kTolerance, .threads = threads};
  report("engine", fastest_of_a_few([&] { return solve_with_engine(problem, options); }));
  double best_seconds = 600;
  for (const std::string_view solver : solvers) {
    const PeerOptions peer{solver, threads, least_cost * (1 + kTolerance), 1.5 * best_seconds};
    const Solved solved = fastest_of_a_few([&] { return solve_with_ceres(problem, peer); });
    if (solved.arrived) best_seconds = std::min(best_seconds, solved.seconds);
    report(solver, solved);
  }
}

}  // namespace
}  // namespace crowdcal

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("usage: bench_ceres SENSORS THREADS [SOLVER... | none]\n", stderr);
    return 2;
  }
  std::vector<std::string_view> solvers = crowdcal::peer_solvers();
  if (argc > 3)
    std::erase_if(solvers, [&](std::string_view name) { return std::count(argv + 3, argv + argc, name) == 0; });
  crowdcal::compare(std::stoul(argv[1]), std::stoul(argv[2]), solvers);
}
