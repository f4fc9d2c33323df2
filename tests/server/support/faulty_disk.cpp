#include "tests/server/support/faulty_disk.hpp"

#include <sqlite3.h>

#include <atomic>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <thread>

#include "server/store/guarded.hpp"

namespace crowdcal {
namespace {

struct OpenFile {
  std::string name;
  const sqlite3_io_methods* real = nullptr;
};

struct Disk {
  std::map<const sqlite3_io_methods*, sqlite3_io_methods> methods;
  std::map<sqlite3_file*, OpenFile> open_files;
  std::map<std::filesystem::path, std::string> synced;
  std::function<void()> before_change;
};

Guarded<Disk> disk;
std::atomic<FaultyDisk::Fault> current_fault = FaultyDisk::Fault::kNone;
std::atomic<bool> is_hanging = false;
sqlite3_vfs* real_vfs = nullptr;
sqlite3_vfs faulty_vfs;

OpenFile open_file_of(sqlite3_file* file) { return disk.lock()->open_files.at(file); }

sqlite3_int64 size_of(sqlite3_file* file) {
  sqlite3_int64 size = 0;
  file->pMethods->xFileSize(file, &size);
  return size;
}

void before_change() {
  const auto state = disk.lock();
  if (state->before_change) state->before_change();
}

// The log's index is left out, since SQLite builds it afresh after a crash.
FaultyDisk::Remains files_in(const std::filesystem::path& folder) {
  FaultyDisk::Remains files;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.string().ends_with("-shm")) continue;
    files[file.filename()] = (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
  }
  return files;
}

int truncate_file(sqlite3_file* file, sqlite3_int64 size) {
  before_change();
  return open_file_of(file).real->xTruncate(file, size);
}

int write_file(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  before_change();
  if (current_fault == FaultyDisk::Fault::kFull && offset + size > size_of(file)) return SQLITE_FULL;
  return open_file_of(file).real->xWrite(file, data, size, offset);
}

int sync_file(sqlite3_file* file, int /*flags*/) {
  before_change();
  for (; current_fault == FaultyDisk::Fault::kSyncHangs; std::this_thread::sleep_for(std::chrono::milliseconds(1)))
    is_hanging = true;
  is_hanging = false;
  if (current_fault == FaultyDisk::Fault::kSyncFails) return SQLITE_IOERR_FSYNC;
  const OpenFile open = open_file_of(file);
  std::string bytes(size_of(file), '\0');
  constexpr std::size_t kPartBytes = 65536;  // SQLite's own reads are no longer.
  for (std::size_t at = 0; at < bytes.size(); at += kPartBytes) {
    const auto size = static_cast<int>(std::min(kPartBytes, bytes.size() - at));
    if (const int code = open.real->xRead(file, &bytes[at], size, static_cast<sqlite3_int64>(at))) return code;
  }
  disk.lock()->synced[open.name] = std::move(bytes);
  return SQLITE_OK;
}

int open_file(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out_flags) {
  const int code = real_vfs->xOpen(real_vfs, name, file, flags, out_flags);
  if (code != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)) == 0)
    return code;
  const auto state = disk.lock();
  state->open_files[file] = {name, file->pMethods};
  const auto [methods, is_new] = state->methods.emplace(file->pMethods, *file->pMethods);
  if (is_new) {
    methods->second.xWrite = write_file;
    methods->second.xSync = sync_file;
    methods->second.xTruncate = truncate_file;
  }
  file->pMethods = &methods->second;
  return code;
}

}  // namespace

FaultyDisk::FaultyDisk() {
  disk.lock()->synced.clear();
  real_vfs = sqlite3_vfs_find(nullptr);
  faulty_vfs = *real_vfs;
  faulty_vfs.zName = "faulty";
  faulty_vfs.xOpen = open_file;
  sqlite3_vfs_register(&faulty_vfs, 1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&faulty_vfs);
  sqlite3_vfs_register(real_vfs, 1);
}

void FaultyDisk::set(Fault fault) { current_fault = fault; }
bool FaultyDisk::is_sync_hanging() { return is_hanging; }

void FaultyDisk::cut_power(const std::filesystem::path& folder, const std::filesystem::path& copy) {
  const auto state = disk.lock();
  for (const auto& [name, bytes] : state->synced) {
    if (std::filesystem::canonical(folder) == name.parent_path() && std::filesystem::exists(name))
      std::ofstream(copy / name.filename(), std::ios::binary) << bytes;
  }
}

std::vector<FaultyDisk::Remains> FaultyDisk::kill_at_every_step(const std::filesystem::path& folder,
                                                                const std::function<void()>& work) {
  const auto all = std::make_shared<std::vector<Remains>>();
  disk.lock()->before_change = [all, folder] {
    Remains now = files_in(folder);
    if (all->empty() || now != all->back()) all->push_back(std::move(now));
  };
  work();
  before_change();
  disk.lock()->before_change = nullptr;
  return std::move(*all);
}

void FaultyDisk::lay_out(const Remains& remains, const std::filesystem::path& folder) {
  for (const auto& [name, bytes] : remains) std::ofstream(folder / name, std::ios::binary) << bytes;
}

}  // namespace crowdcal
