#include "server/cli/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "proto/gzip.hpp"
#include "server/cli/command.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMaxUnpackedBytes = std::size_t{16} << 30;

[[noreturn]] void fail(std::string_view verb, const std::string& path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot {} {}", verb, path));
}

}  // namespace

InputFile::InputFile(const std::string& path) {
  const std::shared_ptr<std::FILE> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), [](std::FILE* opened) {
    if (opened != nullptr && opened != stdin) std::fclose(opened);
  });
  struct stat facts{};
  if (!file || fstat(fileno(file.get()), &facts) != 0) fail("read", path);

  if (path != "-" && S_ISREG(facts.st_mode) && facts.st_size > 0) {
    mapped_bytes_ = facts.st_size;
    void* start = mmap(nullptr, mapped_bytes_, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
    if (start == MAP_FAILED) fail("read", path);
    mapping_.reset(static_cast<char*>(start), [bytes = mapped_bytes_](char* mapped) { munmap(mapped, bytes); });
  } else {
    std::array<char, 1 << 16> piece;
    while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get()))
      read_.append(piece.data(), count);
    if (std::ferror(file.get()) != 0) fail("read", path);
  }
  if (is_gzip(text())) {
    read_ = or_stop(gunzip(text(), kMaxUnpackedBytes), path);
    mapping_.reset();
  }
}

OutputFile::OutputFile(std::string path, Readers readers) : path_(std::move(path)) {
  mode_t mode = readers == Readers::kOwner ? 0600 : 0666;
  struct stat facts{};
  const bool exists = lstat(path_.c_str(), &facts) == 0;
  if (path_ == "-") {
    path_ = "standard output";
    descriptor_ = dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(facts.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, mode);
  } else {
    if (exists) mode &= facts.st_mode;
    draft_ = fmt::format("{}.{}.partial", path_, getpid());
    descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode);
  }
  if (descriptor_ < 0) fail("write", path_);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count < 0 && errno != EINTR) fail("write", path_);
    if (count > 0) text.remove_prefix(count);
  }
}

void OutputFile::finish() {
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) fail("write", path_);
  draft_.clear();
}

void print_result(std::string_view text) { OutputFile("-").write(text); }

}  // namespace crowdcal
