#pragma once

#include <string>
#include <vector>

#include "proto/names.hpp"
#include "proto/text/text.hpp"
#include "server/store/sqlite.hpp"

namespace crowdcal {

template <class Enum>
Enum enum_at(const Query& row, int column) {
  const std::optional<Enum> value = named<Enum>(row.bytes(column));
  if (!value) throw StoreError("the database holds the unknown word " + in_quotes(row.bytes(column)));
  return *value;
}

// A list of names is stored one a line, since no name holds a control character.
inline std::string as_lines(const std::vector<std::string>& names) {
  std::string lines;
  for (const std::string& name : names) lines.append(lines.empty() ? "" : "\n").append(name);
  return lines;
}

inline std::vector<std::string> lines_at(const Query& row, int column) { return split_list(row.bytes(column), "\n"); }

}  // namespace crowdcal
