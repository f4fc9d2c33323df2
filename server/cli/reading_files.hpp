#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/data/settings.hpp"
#include "proto/readings/decode.hpp"
#include "server/cli/command.hpp"

namespace crowdcal {

// The files of readings that a command is given, and the flags that say how to read them.
class ReadingFiles {
 public:
  void add_to(Command command);

  const std::vector<std::string>& paths() const { return paths_; }
  // CSV or JSON. It tells the user what it left out, and stops the command if the file has no good row.
  Decoded read(const std::string& path, const Settings& settings, unsigned threads) const;

 private:
  CsvOptions csv_options() const;

  std::vector<std::string> paths_;
  std::map<std::string, std::vector<std::string>> flags_;
};

// Warns of the rows that could not be read, and stops the command if no row could.
void report_bad_rows(const std::string& path, std::size_t accepted, std::size_t rejected,
                     const std::vector<RowError>& errors);

unsigned all_cores();

}  // namespace crowdcal
