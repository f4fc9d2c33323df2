#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/acoustic/array.hpp"
#include "core/data/basics.hpp"

namespace crowdcal {

inline constexpr std::size_t kMaxCovariates = 4;

enum class Method { kAuto, kInCal, kAcinCal, kSpinCal, kSpainCal, kCompletion, kMultiHop };
enum class Response { kLinear, kOffset };  // kOffset holds the gain at 1.
enum class Scale { kLinear, kDecibel };    // kDecibel averages cells by energy.

// raw = offset + gain * true
struct Line {
  double offset = 0;
  double gain = 1;

  double to_true(double raw) const { return (raw - offset) / gain; }
  bool operator==(const Line&) const = default;
};

// Spatial patterns, of which the field in any one scene is taken to be a sum of a few.
struct Dictionary {
  std::vector<std::string> atom_names;
  std::vector<Position> positions;
  std::vector<double> values;  // One row of atom_names.size() values for each position.
};

struct QuantitySettings {
  std::string name;
  std::string unit;
  std::vector<std::string> aliases;  // Other names under which its values arrive.
  double distance_m = 150;
  double window_s = 300;
  double reach_m = 5000;  // How far from a fixed reference a fixed sensor may be calibrated through the field.
  std::size_t max_visits = 3'000'000;  // Past so many visits in meetings, `auto` fits a sample of the meetings.
  Method method = Method::kAuto;
  Response response = Response::kLinear;
  Scale scale = Scale::kLinear;
  Range valid_range;  // Raw values outside it are kept, but neither fitted nor corrected.
  std::vector<std::string> covariates;
  std::optional<Line> datasheet;
  std::optional<double> mu;
  std::optional<double> lambda;
  std::optional<int> atoms;
  std::map<std::string, double> confidence;  // By sensor name, for the published methods and the field.
  std::shared_ptr<const Dictionary> dictionary;

  double confidence_in(const std::string& sensor) const {
    const auto given = confidence.find(sensor);
    return given == confidence.end() ? 1 : given->second;
  }
  bool operator==(const QuantitySettings&) const = default;
};

struct Settings {
  double every_s = 300;
  std::vector<QuantitySettings> quantities;
  std::map<std::string, std::vector<std::string>> aliases;  // For `sensor`, `time`, `lat`, `lon` or any value.
  std::optional<ArraySettings> array;                       // Makes it a campaign that locates microphones.
};

}  // namespace crowdcal
