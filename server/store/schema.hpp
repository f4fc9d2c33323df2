#pragma once

#include <span>
#include <string_view>

#include "server/store/sqlite.hpp"

namespace crowdcal {

// Entry N takes a database from version N to version N + 1. A released entry is never edited.
std::span<const std::string_view> migrations();

// 0 for a new database. Throws if it is another program's, or its version is above `newest`.
std::size_t schema_version(Database& db, std::size_t newest);

// Applies the steps that the database lacks, each in a transaction of its own. Throws, and changes nothing, if the
// database is another program's or a newer version's.
void migrate(Database& db, std::span<const std::string_view> steps);

}  // namespace crowdcal
