#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

namespace crowdcal {

// How long work is carried out. Nothing here changes a result.
struct RunOptions {
  unsigned threads = 1;
  std::stop_token stop;
  // Called on the caller's thread with a stage's name and the share of it that is done.
  std::function<void(std::string_view stage, double share)> progress;

  void report(std::string_view stage, double share) const {
    if (progress) progress(stage, share);
  }
};

}  // namespace crowdcal
