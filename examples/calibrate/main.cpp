// Calibrates a sensor that stood beside a reference for two days, reading 4 + 1.5 times the truth.
#include <crowdcal/core/calibrate.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  const std::vector<crowdcal::Sensor> sensors = {{.name = "station", .role = crowdcal::Role::kReference},
                                                 {.name = "bike-17"}};
  crowdcal::Batch batch{.sensor_names = {"station", "bike-17"}};
  std::vector<double>& pm25 = batch.rows.column("pm25").values;
  for (std::int64_t hour = 0; hour < 48; ++hour) {
    const double truth = 10 + hour * 37 % 41;
    for (const std::uint32_t sensor : {0, 1}) {
      batch.sensor.push_back(sensor);
      batch.rows.time_ms.push_back(1'772'409'600'000 + hour * 3'600'000);
      batch.rows.lat.push_back(50.9513);
      batch.rows.lon.push_back(1.8587);
      pm25.push_back(sensor == 0 ? truth : 4 + 1.5 * truth);
    }
  }

  const crowdcal::Outcome outcome = crowdcal::calibrate(crowdcal::MemorySource(batch), sensors, {.name = "pm25"});
  if (!outcome.failure.empty()) {
    std::cerr << outcome.failure << '\n';
    return 1;
  }
  std::cout.precision(4);
  for (const crowdcal::Calibration& one : outcome.calibrations) {
    std::cout << one.sensor << ": offset " << one.latest().offset << ", gain " << one.latest().gain << '\n';
  }
}
