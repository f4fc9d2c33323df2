#pragma once

#include <filesystem>
#include <string>

namespace crowdcal {

inline std::filesystem::path database_file_in(const std::filesystem::path& folder) { return folder / "crowdcal.db"; }

// The folder that holds all of a server's state. It is made if need be, for its owner's eyes only, and locked against
// other servers for as long as this object lives.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path path);
  DataFolder(const DataFolder&) = delete;
  ~DataFolder();

  std::filesystem::path database_file() const { return database_file_in(path_); }
  std::filesystem::path admin_token_file() const { return path_ / "admin-token"; }
  // The token in that file. The first call makes one.
  std::string admin_token() const;

 private:
  std::filesystem::path path_;
  int lock_file_ = -1;
};

}  // namespace crowdcal
