#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "server/store/sqlite.hpp"

namespace crowdcal {

// Rows whose data cannot be decoded, by id.
struct DamagedRows {
  std::vector<std::int64_t> blocks;
  std::vector<std::int64_t> uploads;
  std::vector<std::int64_t> calibrations;

  std::size_t size() const { return blocks.size() + uploads.size() + calibrations.size(); }
};

struct Findings {
  std::int64_t campaigns = 0;
  std::int64_t sensors = 0;
  std::int64_t rows = 0;  // Of readings. One that was sent again may count twice.
  std::vector<std::string> faults;
  DamagedRows damaged;  // Each is among the faults.
};

// Opens a database read-only, which is safe beside a server. Throws unless it is one that this version can read.
Database open_to_inspect(const std::filesystem::path& file);

// Checks SQLite's structures, and decodes every block, upload, calibration and campaign's settings.
Findings check_database(const std::filesystem::path& file);

}  // namespace crowdcal
