#pragma once

#include <chrono>
#include <cstddef>
#include <thread>

#include "server/jobs/checkpoints.hpp"
#include "server/store/store.hpp"

namespace crowdcal {

// Waiting makes for fewer and larger blocks; a backlog makes each run and export start more slowly.
struct MergePolicy {
  std::size_t after_bytes = 32 << 20;
  std::chrono::milliseconds after = std::chrono::seconds(30);
};

// Merges uploads into blocks, saves the sensors' activity, deletes what has expired and shrinks the file and the heap,
// in the background.
class Housekeeper {
 public:
  Housekeeper(Store& store, Checkpoints& checkpoints, const MergePolicy& policy);

 private:
  void work(const std::stop_token& stop);
  void merge_if_due(Campaign& campaign, const std::stop_token& stop);
  void tidy_memory();

  Store& store_;
  Checkpoints& checkpoints_;
  MergePolicy policy_;
  std::jthread thread_;
};

}  // namespace crowdcal
