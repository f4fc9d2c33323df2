#pragma once

#include <cstddef>
#include <forward_list>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/result.hpp"
#include "proto/text/number.hpp"

namespace crowdcal {

inline constexpr std::size_t kMaxCsvColumns = 16'384;  // As many as a spreadsheet has.

// Walks the rows of delimited text, passing over those that are blank. Fields come unquoted and trimmed, and without
// the apostrophe that append_csv_text() puts before a formula.
class CsvRows {
 public:
  CsvRows(std::string_view text, char delimiter, std::size_t first_line = 1);

  // False at the end, or at a fault that hides where rows end.
  bool next();
  const std::optional<Failure>& fault() const { return fault_; }

  // Valid until the next row. A column past the row's end is empty.
  std::string_view operator[](std::size_t column) const { return column < size() ? fields_[column] : ""; }
  std::span<const std::string_view> fields() const { return fields_; }
  std::size_t size() const { return fields_.size(); }
  bool has_text_from(std::size_t column) const;
  std::size_t line() const { return line_; }

  std::string_view rest() const { return {at_, end_}; }
  std::size_t next_line() const { return next_line_; }

 private:
  bool read_row();
  const char* read_dressed(std::string_view text);
  bool read_quoted(const char* quote);
  const char* field_end(const char* from) const;

  const char* at_;
  const char* end_;
  char delimiter_;
  std::size_t line_ = 0;
  std::size_t next_line_;
  std::vector<std::string_view> fields_;
  std::forward_list<std::string> unescaped_;
  std::optional<Failure> fault_;
};

// A table as people save it: commas, semicolons, tabs or bars, any line ends, a byte-order mark, and title rows above
// the header. It points into the text that it was opened on.
struct CsvTable {
  std::vector<std::string> header;
  char delimiter = ',';
  std::string_view body;
  std::size_t body_line = 1;

  CsvRows rows() const { return {body, delimiter, body_line}; }
  // The column with the first of these names that there is, in any letter case.
  std::optional<std::size_t> find(std::initializer_list<std::string_view> names) const;
  // The decimal mark of each column, by its own first rows or else by the others'. Pass it to parse_number().
  std::vector<DecimalMark> decimal_marks() const;
  // The header's names for a message.
  std::string column_list() const;
};

// The header is the row, among the first, with the most names that the caller expects.
Result<CsvTable> open_csv(std::string_view text, const std::function<bool(std::string_view)>& is_expected);
Result<CsvTable> open_csv(std::string_view text, std::initializer_list<std::string_view> expected);

}  // namespace crowdcal
