#include <benchmark/benchmark.h>

#include <thread>
#include <vector>

#include "core/calibrate.hpp"
#include "core/support/statistics.hpp"
#include "tests/core/calibration/crowd/worlds.hpp"

namespace crowdcal {
namespace {

constexpr int kSeeds = 5;

// A published method may refuse the negative readings that noise brings. They are clipped, as its paper does.
double error_percent(City city, Method method) {
  city.settings.method = method;
  if (method == Method::kInCal) {
    for (double& raw : city.readings.rows.columns[0].values) raw = std::max(raw, 0.0);
  }
  return 100 * error_of(city, calibrate(city, std::thread::hardware_concurrency()));
}

// The time is of `auto`, from readings in memory to calibrations with evidence. The errors are medians over seeds.
void calibrate_city(benchmark::State& state, CityOptions options) {
  std::vector<double> raw;
  std::vector<double> crowd;
  std::vector<double> multi_hop;
  std::vector<double> in_cal;
  Moments covered;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    const City city = simulate_city(options);
    ++options.seed;
    state.ResumeTiming();
    const Outcome outcome = calibrate(city, std::thread::hardware_concurrency());
    state.PauseTiming();
    raw.push_back(100 * median_error(city, city.readings.rows.columns[0].values));
    crowd.push_back(100 * error_of(city, outcome));
    multi_hop.push_back(error_percent(city, Method::kMultiHop));
    in_cal.push_back(error_percent(city, Method::kInCal));
    // The truth is of the first day and of dry air, which is what a record gives only if neither matters.
    for (std::size_t sensor = 0; sensor < city.sensors.size() && options.drifting == 0 && !options.humid; ++sensor) {
      const Calibration& record = outcome.calibrations[sensor];
      if (record.status != Status::kAbsolute && record.status != Status::kInferred) continue;
      covered.add(std::abs(record.latest().gain - city.truth[sensor].gain) < 1.96 * record.gain_sd ? 100 : 0, 0);
    }
    state.counters["readings"] = static_cast<double>(city.ideal.size());
    state.ResumeTiming();
  }
  state.counters["raw_%"] = median(raw);
  state.counters["auto_%"] = median(crowd);
  state.counters["multi_hop_%"] = median(multi_hop);
  state.counters["in_cal_%"] = median(in_cal);
  if (covered.weight() > 0) state.counters["covered_%"] = covered.mean_x();
}

void over_seeds(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(kSeeds)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(calibrate_city, clean, CityOptions{.bikes = 200, .days = 14, .blocks = 12})->Apply(over_seeds);
BENCHMARK_CAPTURE(calibrate_city, faulty,
                  CityOptions{.bikes = 200, .days = 14, .blocks = 12, .spike_share = 0.01, .faulty = 10})
    ->Apply(over_seeds);
BENCHMARK_CAPTURE(calibrate_city, humid, CityOptions{.bikes = 200, .days = 14, .blocks = 12, .humid = true})
    ->Apply(over_seeds);
BENCHMARK_CAPTURE(calibrate_city, drifting, CityOptions{.bikes = 100, .days = 56, .drifting = 100})->Apply(over_seeds);
BENCHMARK_CAPTURE(calibrate_city, fixed,
                  CityOptions{.bikes = 0, .balconies = 100, .stations = 4, .days = 28, .blocks = 12})
    ->Apply(over_seeds);

}  // namespace
}  // namespace crowdcal
