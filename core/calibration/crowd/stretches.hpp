#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/calibration/crowd/suspects.hpp"

namespace crowdcal::crowd {

// Distinct hours with a comparison, behind any accusation.
inline constexpr std::size_t kLeastHours = 4;

// One observation, as far as it bears on whether its instrument was sound.
struct Testimony {
  std::int64_t hour = 0;
  bool in_district = false;
  double own = 0;
  double peers = 0;
  double alibi = kMissing;    // Another value with which it is enough to agree.
  double variance = 1;        // Of own - peers, if the instrument is sound.
  double say = 1;             // In the choice of the soundest line.
  double usual_variance = 1;  // The same, for a typical instrument.
};

std::vector<double> column(std::span<const Testimony> record, double Testimony::* field);
std::size_t hours_in(std::span<const Testimony> record);
// Whether each value says little of the next.
bool leaps_about(std::span<const Testimony> record, double Testimony::* field);

// The stretches of an instrument's record that are likelier to be unrelated to the air than sound, once `correction`
// has been applied to its own values. `spread` is the air's.
std::vector<Suspect> bad_stretches(std::span<const Testimony> record, double spread, Line correction = {});

// An instrument that was wrong for a while has a fitted line that suits neither part of its life. This tries the lines
// of several parts, and returns the correction under which the most of it looks sound.
Line soundest_line(std::span<const Testimony> record, double spread, std::size_t parts = 8);

}  // namespace crowdcal::crowd
