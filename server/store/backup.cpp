#include "server/store/backup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "server/store/check.hpp"
#include "server/store/data_folder.hpp"

namespace crowdcal {
namespace {

namespace fs = std::filesystem;

void sync_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

void copy_into(Database& db, const fs::path& file) {
  const fs::path target = fs::absolute(file);
  std::string partial = target.string() + ".partial-XXXXXX";
  const int descriptor = mkstemp(partial.data());  // For its owner's eyes only.
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
  close(descriptor);
  try {
    db.execute("VACUUM INTO ?", partial);
    sync_to_disk(partial);
    fs::rename(partial, target);
    sync_to_disk(target.parent_path());
  } catch (const std::exception& error) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    fs::remove(partial + "-journal", ignored);
    throw std::runtime_error(fmt::format("cannot copy the database to {}: {}", file.string(), error.what()));
  }
}

}  // namespace

void back_up(const fs::path& database, const fs::path& file) {
  Database db = open_to_inspect(database);
  if (fs::exists(file)) throw std::runtime_error(file.string() + " exists already; name a new file");
  copy_into(db, file);
}

void restore(const fs::path& file, const fs::path& data_folder) {
  Database db = open_to_inspect(file);
  const DataFolder folder(data_folder);
  // A log left from another database would be played into this one.
  if (!fs::is_empty(folder.database_file()) || fs::exists(folder.database_file().string() + "-wal")) {
    throw std::runtime_error(data_folder.string() +
                             " holds a database already; move the folder aside, or name a new one");
  }
  copy_into(db, folder.database_file());
}

}  // namespace crowdcal
