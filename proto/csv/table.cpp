#include "proto/csv/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <compare>

#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMostTitleRows = 100;
constexpr std::size_t kHeaderSearchBytes = 1 << 20;
constexpr std::size_t kDecimalSampleRows = 1000;

// Among equals the first row wins.
struct HeaderScore {
  std::size_t expected = 0;
  std::size_t words = 0;
  std::size_t filled = 0;

  auto operator<=>(const HeaderScore&) const = default;
};

// Without the sign that some loggers put before their header.
std::string_view uncommented(std::string_view name) {
  return name.size() > 1 && name[0] == '#' ? trimmed(name.substr(1)) : name;
}

HeaderScore score_of(const CsvRows& row, const std::function<bool(std::string_view)>& is_expected) {
  HeaderScore score;
  for (std::size_t column = 0; column < row.size(); ++column) {
    const std::string_view name = column == 0 ? uncommented(row[0]) : row[column];
    if (name.empty() || name.size() > kMaxNameBytes) continue;
    score.expected += is_expected(name) ? 1 : 0;
    score.words += is_digit(name[0]) ? 0 : 1;
    ++score.filled;
  }
  return score;
}

std::optional<Failure> not_csv(std::string_view text) {
  if (text.starts_with("PK\x03\x04")) return Failure{"this is a workbook or a zip file; save the sheet as CSV"};
  if (!text.substr(0, 4).contains('\0')) return std::nullopt;
  return Failure{"this is not UTF-8 text, and may be UTF-16; save it as CSV in UTF-8"};
}

}  // namespace

std::optional<std::size_t> CsvTable::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(header, folded(name), folded);
    if (found != header.end()) return found - header.begin();
  }
  return std::nullopt;
}

std::vector<DecimalMark> CsvTable::decimal_marks() const {
  std::vector<DecimalMark> marks(header.size(), DecimalMark::kUnknown);
  // Without a comma in any field the marks change nothing. A large file is searched for one only as a last resort.
  const auto has_no_commas = [&] { return !body.contains(delimiter == ',' ? '"' : ','); };
  if (body.size() < kHeaderSearchBytes && has_no_commas()) return marks;
  CsvRows row = rows();
  for (std::size_t count = 0; count < kDecimalSampleRows && row.next(); ++count) {
    for (std::size_t column = 0; column < std::min(marks.size(), row.size()); ++column) {
      if (marks[column] == DecimalMark::kUnknown) marks[column] = decimal_mark_of(row[column]);
    }
  }
  const bool points = std::ranges::count(marks, DecimalMark::kPoint) > 0;
  const bool commas = std::ranges::count(marks, DecimalMark::kComma) > 0;
  if (commas && has_no_commas()) {
    std::ranges::fill(marks, DecimalMark::kUnknown);
  } else if (points != commas) {
    std::ranges::fill(marks, points ? DecimalMark::kPoint : DecimalMark::kComma);
  }
  return marks;
}

std::string CsvTable::column_list() const {
  constexpr std::size_t kListed = 30;
  std::string list;
  for (std::size_t column = 0; column < std::min(header.size(), kListed); ++column) {
    list += (column == 0 ? "" : ", ") + in_quotes(header[column]);
  }
  return header.size() > kListed ? list + " and more" : list;
}

Result<CsvTable> open_csv(std::string_view text, const std::function<bool(std::string_view)>& is_expected) {
  text = without_bom(text);
  if (const std::optional<Failure> fault = not_csv(text)) return std::unexpected(*fault);

  CsvTable table;
  HeaderScore best;
  const std::string_view top = text.substr(0, kHeaderSearchBytes);
  for (const char delimiter : {',', ';', '\t', '|'}) {
    if (delimiter != ',' && !top.contains(delimiter)) continue;
    CsvRows row(top, delimiter);
    for (std::size_t count = 0; count <= kMostTitleRows && best.expected < 4 && row.next(); ++count) {
      const HeaderScore score = score_of(row, is_expected);
      if (score <= best) continue;
      best = score;
      table = {{row.fields().begin(), row.fields().end()},
               delimiter,
               text.substr(top.size() - row.rest().size()),
               row.next_line()};
    }
    if (row.fault() && table.header.empty()) return std::unexpected(*row.fault());
  }
  if (table.header.empty()) return std::unexpected(Failure{"there is no header row, nor any other"});
  table.header[0] = std::string(uncommented(table.header[0]));
  return table;
}

Result<CsvTable> open_csv(std::string_view text, std::initializer_list<std::string_view> expected) {
  std::vector<std::string> names;
  for (const std::string_view name : expected) names.push_back(folded(name));
  return open_csv(text, [&](std::string_view name) { return std::ranges::count(names, folded(name)) > 0; });
}

}  // namespace crowdcal
