#include "proto/csv/field.hpp"

namespace crowdcal {

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").contains(text[first]);
}

void append_csv_text(std::string& out, std::string_view text) {
  // A spreadsheet may split on semicolons or tabs too, and find a formula after one.
  const bool quoted = text.find_first_of(",;\t|\"\r\n") != std::string_view::npos;
  if (quoted) out += '"';
  if (looks_like_formula(text)) out += '\'';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  if (quoted) out += '"';
}

}  // namespace crowdcal
