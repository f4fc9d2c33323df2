#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace crowdcal {

// Aligned columns. Users' text is made safe to print.
class TextTable {
 public:
  enum class Align { kLeft, kRight };
  struct Heading {
    std::string text;
    Align align = Align::kLeft;
  };

  explicit TextTable(const std::vector<Heading>& headings);

  void add_row(const std::vector<std::string>& cells);
  // Columns that are empty in every row are left out.
  std::string text(std::string_view indent = "") const;

 private:
  std::vector<Align> aligns_;
  std::vector<std::vector<std::string>> rows_;  // The headings first.
};

// To so many significant digits, or empty if missing.
std::string rounded(double value, int digits = 4);
// "1 sensor", "12,000 readings"
std::string counted(std::size_t count, std::string_view noun);

// A line on standard error.
void tell(std::string_view message);
void warn(std::string_view message);

// One line on standard error, if that is a terminal, which is wiped when the work ends.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // A share that is missing shows no bar.
  void show(std::string_view stage, double share);

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace crowdcal
