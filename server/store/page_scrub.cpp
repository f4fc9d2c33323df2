#include "server/store/page_scrub.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <map>

#include "server/store/guarded.hpp"
#include "server/store/sqlite.hpp"

// The layout is that of https://www.sqlite.org/fileformat2.html, sections 1.6 to 1.8.
namespace crowdcal {
namespace {

constexpr int kPageBytes = 4096;
constexpr int kPointerMapEvery = kPageBytes / 5 + 1;  // From the second page on.
constexpr unsigned char kIndexInterior = 2;
constexpr unsigned char kTableInterior = 5;
constexpr unsigned char kIndexLeaf = 10;
constexpr unsigned char kTableLeaf = 13;
// Overflow and free-list pages start with a page number, whose first byte must stay below every kind's.
constexpr const char* kLimitPages = "PRAGMA max_page_count = 33554431";

struct Methods {
  sqlite3_io_methods outer;  // First, so that a file's pointer to it leads here.
  const sqlite3_io_methods* inner;
};

int write_scrubbed(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const auto write = reinterpret_cast<const Methods*>(file->pMethods)->inner->xWrite;
  const auto* page = static_cast<const unsigned char*>(data);
  if (size != kPageBytes || offset / kPageBytes % kPointerMapEvery == 1) return write(file, data, size, offset);
  const bool is_leaf = page[0] == kIndexLeaf || page[0] == kTableLeaf;
  if (!is_leaf && page[0] != kIndexInterior && page[0] != kTableInterior) return write(file, data, size, offset);

  const auto number_at = [&](int at) { return page[at] << 8 | page[at + 1]; };
  const int pointers_end = (is_leaf ? 8 : 12) + 2 * number_at(3);
  const int content_start = number_at(5);
  if (pointers_end >= content_start || content_start > kPageBytes) return write(file, data, size, offset);
  std::array<unsigned char, kPageBytes> scrubbed{};
  std::copy(page, page + pointers_end, scrubbed.begin());
  std::copy(page + content_start, page + kPageBytes, scrubbed.begin() + content_start);
  return write(file, scrubbed.data(), size, offset);
}

}  // namespace

void scrub_written_pages(sqlite3* handle) {
  sqlite3_file* file = nullptr;
  if (sqlite3_exec(handle, kLimitPages, nullptr, nullptr, nullptr) != SQLITE_OK ||
      sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)) != SQLITE_OK) {
    throw StoreError(sqlite3_errmsg(handle));
  }
  static Guarded<std::map<const sqlite3_io_methods*, Methods>> known;
  const auto all = known.lock();
  const auto [entry, is_new] = all->try_emplace(file->pMethods, Methods{*file->pMethods, file->pMethods});
  if (is_new) entry->second.outer.xWrite = write_scrubbed;
  file->pMethods = &entry->second.outer;
}

}  // namespace crowdcal
