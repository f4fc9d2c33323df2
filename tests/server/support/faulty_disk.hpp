#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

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

  // A folder's files by name.
  using Remains = std::map<std::string, std::string>;
  // What a kill would leave of a folder before each write, truncation and sync that `work` leads to, and at its end.
  static std::vector<Remains> kill_at_every_step(const std::filesystem::path& folder,
                                                 const std::function<void()>& work);
  static void lay_out(const Remains& remains, const std::filesystem::path& folder);
};

}  // namespace crowdcal
