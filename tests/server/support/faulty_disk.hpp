#pragma once

#include <filesystem>

namespace crowdcal {

// While it lives, SQLite opens files through it. It must outlive every connection opened meanwhile.
class FaultyDisk {
 public:
  enum class Fault { kNone, kFull, kSyncFails, kSyncHangs };

  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  ~FaultyDisk();

  static void set(Fault fault);
  static bool is_sync_hanging();
  // Puts into `copy` what a power cut would at worst leave of a folder: each file as it was when it was last synced.
  static void cut_power(const std::filesystem::path& folder, const std::filesystem::path& copy);
};

}  // namespace crowdcal
