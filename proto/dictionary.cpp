#include "proto/dictionary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proto/csv/field.hpp"
#include "proto/csv/table.hpp"
#include "proto/readings/vocabulary.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

FieldKind kind_of(std::string_view name) {
  const Vocabulary::Meaning* meaning = Vocabulary::or_default(nullptr).find(name);
  return meaning == nullptr ? FieldKind::kValue : meaning->kind;
}

bool is_coordinate(std::string_view name) {
  return kind_of(name) == FieldKind::kLat || kind_of(name) == FieldKind::kLon;
}

struct Layout {
  std::size_t lat = 0;
  std::size_t lon = 0;
  std::vector<std::size_t> atoms;
};

std::vector<bool> columns_with_a_number(const CsvTable& table) {
  std::vector<bool> found(table.header.size());
  for (CsvRows row = table.rows(); row.next();) {
    for (std::size_t column = 0; column < std::min(row.size(), found.size()); ++column) {
      found[column] = found[column] || !std::isnan(parse_number(row[column], DecimalMark::kPoint).value_or(kMissing));
    }
  }
  return found;
}

// A column without a name, such as a data frame's index, is no atom. Nor is one without a number, such as remarks.
Result<Layout, DecodeFailure> layout_of(const CsvTable& table) {
  const std::vector<std::string>& header = table.header;
  Layout layout;
  for (const auto& [kind, column] :
       {std::pair(FieldKind::kLat, &layout.lat), std::pair(FieldKind::kLon, &layout.lon)}) {
    if (std::ranges::count(header, kind, kind_of) != 1) {
      return std::unexpected(DecodeFailure{R"(a dictionary needs one column "lat" and one "lon"; the columns are )" +
                                           table.column_list()});
    }
    *column = std::ranges::find(header, kind, kind_of) - header.begin();
  }
  const std::vector<bool> has_number = columns_with_a_number(table);
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (header[column].empty() || !has_number[column] || is_coordinate(header[column])) continue;
    if (const std::optional<std::string> fault = name_fault(header[column])) {
      return std::unexpected(DecodeFailure{fmt::format("the name of column {} {}", column + 1, *fault)});
    }
    layout.atoms.push_back(column);
  }
  if (layout.atoms.empty())
    return std::unexpected(DecodeFailure{"a dictionary needs rows of numbers: lat, lon and a column for each atom"});
  if (layout.atoms.size() > kMaxAtoms) {
    return std::unexpected(
        DecodeFailure{fmt::format("a dictionary has at most {} atoms, not {}", kMaxAtoms, layout.atoms.size()), true});
  }
  return layout;
}

}  // namespace

Result<Dictionary, DecodeFailure> decode_dictionary(std::string_view text) {
  constexpr Range kSafeToSquare{-1e100, 1e100};
  const Result<CsvTable> table = open_csv(text, is_coordinate);
  if (!table) return std::unexpected(DecodeFailure{table.error().message});
  const Result<Layout, DecodeFailure> layout = layout_of(*table);
  if (!layout) return std::unexpected(layout.error());

  Dictionary dictionary;
  for (const std::size_t column : layout->atoms) dictionary.atom_names.push_back(table->header[column]);
  const std::vector<DecimalMark> marks = table->decimal_marks();
  CsvRows row = table->rows();
  const auto refuse = [&](std::size_t column, std::string_view expected) {
    return DecodeFailure{fmt::format("line {}: {} must be {}, not {}", row.line(), in_quotes(table->header[column]),
                                     expected, in_quotes(row[column]))};
  };
  while (row.next()) {
    if (row[0].starts_with("# ") || row[0].starts_with("```") || std::ranges::equal(row.fields(), table->header))
      continue;
    if (row.has_text_from(table->header.size())) {
      return std::unexpected(DecodeFailure{fmt::format("line {} has more fields than the header", row.line())});
    }
    if (dictionary.values.size() + layout->atoms.size() > kMaxDictionaryValues) {
      return std::unexpected(DecodeFailure{
          fmt::format("a dictionary has at most {} values; use fewer rows or atoms", kMaxDictionaryValues), true});
    }
    const Position position{parse_degrees(row[layout->lat]).value_or(kMissing),
                            parse_degrees(row[layout->lon]).value_or(kMissing)};
    if (!Range{-90, 90}.contains(position.lat)) return std::unexpected(refuse(layout->lat, "degrees from -90 to 90"));
    if (!Range{-180, 180}.contains(position.lon))
      return std::unexpected(refuse(layout->lon, "degrees from -180 to 180"));
    dictionary.positions.push_back(position);
    for (const std::size_t column : layout->atoms) {
      dictionary.values.push_back(parse_number(row[column], marks[column]).value_or(kMissing));
      if (!kSafeToSquare.contains(dictionary.values.back()))
        return std::unexpected(refuse(column, "a number (0 where the atom is absent)"));
    }
  }
  if (row.fault()) return std::unexpected(DecodeFailure{row.fault()->message});
  if (std::ranges::all_of(dictionary.values, [](double value) { return value == 0; })) {
    return std::unexpected(DecodeFailure{"every value of the dictionary is 0"});
  }
  return dictionary;
}

std::string encode_dictionary(const Dictionary& dictionary) {
  std::string out = "lat,lon";
  for (const std::string& name : dictionary.atom_names) append_csv_text(out += ',', name);
  auto value = dictionary.values.begin();
  for (const Position position : dictionary.positions) {
    append_number(out += '\n', position.lat);
    append_number(out += ',', position.lon);
    for (std::size_t atom = 0; atom < dictionary.atom_names.size(); ++atom) append_number(out += ',', *value++);
  }
  return out += '\n';
}

}  // namespace crowdcal
