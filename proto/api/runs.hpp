#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/names.hpp"

namespace crowdcal {

enum class RunState { kQueued, kRunning, kDone, kFailed };

template <>
inline constexpr auto kNames<RunState> = std::to_array<std::string_view>({"queued", "running", "done", "failed"});

struct Run {
  std::int64_t number = 0;
  RunState state = RunState::kQueued;
  bool scheduled = false;  // Or else somebody asked for it.
  std::int64_t requested_ms = 0;
  std::optional<std::int64_t> started_ms;
  std::optional<std::int64_t> finished_ms;
  std::string error;  // A run that is done has one too if some of its quantities failed.
  bool pinned = false;
  bool kept = true;  // False once its results have been dropped.
};

// `reports` are the run's outcomes, each already encoded.
std::string encode_run(const Run& run, std::span<const std::string> reports = {});
std::string encode_runs(std::span<const Run> runs);

}  // namespace crowdcal
