#include "server/store/data_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "server/store/secrets.hpp"

namespace crowdcal {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_on(const fs::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

int open_private(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) fail_on(file);
  return descriptor;
}

}  // namespace

DataFolder::DataFolder(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all);
  if (error) throw std::system_error(error, "cannot make the data folder " + path_.string());
  lock_file_ = open_private(path_ / "lock");
  if (flock(lock_file_, LOCK_EX | LOCK_NB) != 0) {
    close(lock_file_);
    throw std::runtime_error("another server is using the data folder " + path_.string());
  }
  // Made here because SQLite would let everybody read it. Its log takes on the same mode.
  if (!fs::exists(database_file())) close(open_private(database_file()));
}

DataFolder::~DataFolder() { close(lock_file_); }

std::string DataFolder::admin_token() const {
  std::string token;
  if (std::ifstream(admin_token_file()) >> token) return token;
  token = new_secret();
  const std::string line = token + '\n';
  const int file = open_private(admin_token_file());
  const bool saved = write(file, line.data(), line.size()) == std::ssize(line) && fsync(file) == 0;
  close(file);
  if (!saved) fail_on(admin_token_file());
  return token;
}

}  // namespace crowdcal
