#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/readings.hpp"
#include "core/data/settings.hpp"

namespace crowdcal {

enum class Status { kReference, kAbsolute, kInferred, kRelative, kUncalibrated, kFaulty };

// What a covariate does to a sensor: it adds `offset` to the offset, and multiplies the gain by exp(`log_gain`).
// Both are linear between the knots and flat beyond them.
struct CovariateEffect {
  std::string name;
  std::vector<double> knots;
  std::vector<double> offset;
  std::vector<double> log_gain;
  double default_offset = 0;  // The defaults stand in for a value that is absent, outside `valid`, or stuck.
  double default_log_gain = 0;
  Range valid;
};

// A stretch in which a covariate was stuck, so that this value of it counts as missing.
struct StuckCovariate {
  std::string name;
  double value = 0;
  TimeSpan span;  // It ends at kAfterAll if the covariate was still stuck at the last reading.
};

struct DriftKnot {
  std::int64_t time_ms = 0;
  Line line;
};

// The life of one piece of hardware, until the next period starts. Offset and log gain are linear between the knots,
// of which there is at least one, and flat beyond them.
struct Period {
  std::int64_t from_ms = kBeforeAll;
  bool declared = true;  // False if the period starts at a jump that the run found.
  Status status = Status::kUncalibrated;
  std::vector<DriftKnot> knots = {DriftKnot{}};
  std::vector<CovariateEffect> covariates;
};

struct Fault {
  TimeSpan span;  // It starts at kBeforeAll or ends at kAfterAll if nothing sound was seen on that side.
  std::string reason;
};

// One sensor's calibration for one quantity.
struct Calibration {
  std::string sensor;
  Status status = Status::kUncalibrated;     // Now: kFaulty while a fault lasts, or else the last period's.
  std::string reason;                        // Empty for kReference and kAbsolute.
  std::vector<Period> periods = {Period{}};  // By time; the first is from kBeforeAll.
  double offset_sd = kMissing;               // Of latest(); missing where the method gives none.
  double gain_sd = kMissing;
  double offset_gain_correlation = kMissing;
  std::optional<Range> fitted_range;
  std::size_t rendezvous = 0;
  std::optional<int> hops;  // Absent without a path to a reference.
  std::vector<Fault> faults;
  std::vector<StuckCovariate> stuck_covariates;

  const Line& latest() const { return periods.back().knots.back().line; }
  const Period& period_at(std::int64_t time_ms) const;
  Status status_at(std::int64_t time_ms) const;
};

// What is served of a sensor that no run has seen.
Calibration prior_calibration(const std::string& sensor, bool is_reference, const QuantitySettings& settings);

// The true value behind row `row` of `rows`, by the parameters of the row's own time. It is missing where the raw
// value is missing or out of range, or the sensor was faulty. The constructor finds the columns once.
class Corrector {
 public:
  Corrector(const Series& rows, const QuantitySettings& settings);

  double operator()(const Calibration& calibration, std::size_t row) const;

 private:
  const Series& rows_;
  const Column* raw_;
  Range valid_range_;
};

// Where `value` lies among ascending knots: `share` of the way from knot `left` to knot `right`.
struct KnotPlace {
  std::size_t left = 0;
  std::size_t right = 0;
  double share = 0;

  double between(double at_left, double at_right) const { return at_left + share * (at_right - at_left); }
};

KnotPlace place_among(std::span<const double> knots, double value);

}  // namespace crowdcal
