#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

namespace crowdcal {

struct Checkpoint;

// How long work is carried out. Nothing here changes a result.
struct RunOptions {
  unsigned threads = 1;
  std::stop_token stop;
  // Called on the caller's thread with a stage's name and the share of it that is done.
  std::function<void(std::string_view stage, double share)> progress;
  // Where a run of `auto` leaves what it has binned of all but the last two days, for the next run to go on from.
  Checkpoint* checkpoint = nullptr;

  void report(std::string_view stage, double share) const {
    if (progress) progress(stage, share);
  }
};

}  // namespace crowdcal
