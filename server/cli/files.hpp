#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace crowdcal {

// A whole file, unpacked if it is gzip. "-" is standard input. A fault throws, with the file's name.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  std::string_view text() const { return mapping_ ? std::string_view(mapping_.get(), mapped_bytes_) : read_; }

 private:
  std::shared_ptr<char> mapping_;
  std::size_t mapped_bytes_ = 0;
  std::string read_;
};

// A file that takes its name only once it is whole. "-" is standard output. A fault throws, with the file's name.
class OutputFile {
 public:
  enum class Readers { kAnyone, kOwner };

  explicit OutputFile(std::string path, Readers readers = Readers::kAnyone);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void finish();

 private:
  std::string path_;
  std::string draft_;  // Empty when writing straight to a device, a pipe or a link.
  int descriptor_ = -1;
};

// To standard output. It throws if the text could not all be written.
void print_result(std::string_view text);

}  // namespace crowdcal
