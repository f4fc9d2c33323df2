#pragma once

#include <span>

#include "core/calibration/crowd/fit.hpp"

namespace crowdcal::crowd {

// An instrument's residual over some hours. Residuals close in time are far from independent, and blocks much less so.
struct Block {
  std::size_t first = 0;  // Into the instrument's observations.
  std::size_t last = 0;
  double days = 0;
  double level = 0;
  double residual = 0;
  double weight = 0;
};

// How the instruments' residuals run in time. Each search adds what it finds to `findings`, which has one entry for
// each sensor, and says whether it found any.
class Changes {
 public:
  explicit Changes(const Fit& fit);

  // Sudden, lasting changes in a sensor's response that nobody declared.
  bool find_jumps(std::span<Findings> findings) const;
  // Slow changes. Only sensors that show them, alone or as a crowd, get knots in time, so steady ones pay nothing.
  bool find_drift(std::span<Findings> findings) const;

  // The RMS of a sensor's daily residuals, as a share of the level.
  double unsteadiness(std::uint32_t sensor) const;

 private:
  const Fit& fit_;
  std::vector<std::vector<Block>> half_days_;  // For each instrument.
  std::vector<std::vector<Block>> days_;
};

}  // namespace crowdcal::crowd
