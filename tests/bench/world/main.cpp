// usage: bench_world [NAME=VALUE]...
// Prints a simulated campaign's readings as CSV, a day at a time. The names, with their defaults:
//   shape=town (or crowd, chain) sensors=200 days=7 minutes=30 step_s=10 drifts=0 seed=1    as in WorldOptions
//   from_day=0 to_day=DAYS    only these days
//   order=sensor (or time)    within a day
//   print=readings (or roster, truth)
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>

#include "proto/text/time.hpp"
#include "tests/bench/world/world.hpp"

namespace crowdcal {
namespace {

class Arguments {
 public:
  Arguments(int argc, char** argv) {
    for (int index = 1; index < argc; ++index) {
      const std::string word = argv[index];
      left_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }
  }

  std::string take(const std::string& name, const std::string& otherwise) {
    const auto given = left_.extract(name);
    return given ? given.mapped() : otherwise;
  }
  int take(const std::string& name, int otherwise) { return std::stoi(take(name, std::to_string(otherwise))); }
  void refuse_the_rest() const {
    if (!left_.empty()) throw std::invalid_argument("there is no option " + left_.begin()->first);
  }

 private:
  std::map<std::string, std::string> left_;
};

// Through a whole number, which is several times faster than formatting a double.
template <int kPlaces>
void append_fixed(std::string& out, double value) {
  const std::int64_t unit = std::llround(std::pow(10, kPlaces));
  const std::int64_t steps = std::llround(std::abs(value) * static_cast<double>(unit));
  const fmt::format_int whole(steps / unit);
  const fmt::format_int fraction(unit + steps % unit);
  out.append(value < 0 ? ",-" : ",")
      .append(whole.data(), whole.size())
      .append(".")
      .append(fraction.data() + 1, kPlaces);
}

void print_readings(const World& world, const std::vector<WorldReading>& samples) {
  std::string text;
  for (const WorldReading& sample : samples) {
    text.append(world.devices()[sample.sensor].name).append(",");
    append_time(text, sample.time_ms);
    append_fixed<6>(text, sample.position.lat);
    append_fixed<6>(text, sample.position.lon);
    append_fixed<2>(text, sample.pm25);
    text += '\n';
    if (text.size() < 1 << 16 && &sample != &samples.back()) continue;
    std::fwrite(text.data(), 1, text.size(), stdout);
    text.clear();
  }
}

void print(Arguments arguments) {
  const std::map<std::string, Shape> shapes = {
      {"town", Shape::kTown}, {"crowd", Shape::kCrowd}, {"chain", Shape::kChain}};
  const WorldOptions usual;
  const WorldOptions options{shapes.at(arguments.take("shape", "town")),
                             arguments.take("sensors", usual.sensors),
                             arguments.take("days", usual.days),
                             arguments.take("minutes", usual.minutes),
                             arguments.take("step_s", usual.step_s),
                             arguments.take("drifts", 0) != 0,
                             static_cast<std::uint64_t>(arguments.take("seed", 1))};
  const int from_day = arguments.take("from_day", 0);
  const int to_day = arguments.take("to_day", options.days);
  const bool by_time = arguments.take("order", "sensor") == "time";
  const std::string what = arguments.take("print", "readings");
  arguments.refuse_the_rest();

  const World world(options);
  if (what == "readings") {
    std::puts("sensor,time,lat,lon,pm25");
    for (int day = from_day; day < to_day; ++day) {
      std::vector<WorldReading> samples = world.day(day);
      if (by_time) std::ranges::stable_sort(samples, {}, &WorldReading::time_ms);
      print_readings(world, samples);
    }
    return;
  }
  std::puts(what == "roster" ? "sensor,role" : "sensor,last_gain");
  for (const World::Device& device : world.devices()) {
    if (what == "roster") {
      fmt::print("{},{}\n", device.name, device.is_station ? "reference" : "sensor");
    } else if (!device.is_station) {
      fmt::print("{},{}\n", device.name, device.truth.gain * std::exp(device.drift.gain));
    }
  }
}

}  // namespace
}  // namespace crowdcal

int main(int argc, char** argv) try { crowdcal::print({argc, argv}); } catch (const std::exception& error) {
  std::fprintf(stderr, "bench_world: %s\n", error.what());
  return 2;
}
