#pragma once

#include <filesystem>

#include "server/store/check.hpp"

namespace crowdcal {

// Deletes the blocks, uploads and calibrations that cannot be read, and returns the check that found them. Throws, with
// nothing deleted, if a server is using the folder or the database has damage of another kind.
Findings discard_damaged(const std::filesystem::path& data_folder);

}  // namespace crowdcal
