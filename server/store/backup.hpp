#pragma once

#include <filesystem>

namespace crowdcal {

// Copies the database as of one moment into a new file, which appears only once it is whole and on disk. A server may
// be running: this only reads, and so makes no checkpoint.
void back_up(const std::filesystem::path& database, const std::filesystem::path& file);

// Makes a backup the database of a data folder that has none.
void restore(const std::filesystem::path& file, const std::filesystem::path& data_folder);

}  // namespace crowdcal
