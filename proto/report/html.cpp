#include "proto/report/html.hpp"

#include <fmt/format.h>

#include <cmath>

#include "proto/text/text.hpp"

namespace crowdcal::html {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    if (!std::string_view("&<>\"'").contains(letter)) {
      out += letter;
    } else {
      out += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return out;
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

std::string list(std::span<const std::string> items) {
  std::string out = "<ul>\n";
  for (const std::string& item : items) out += element("li", item);
  return out + "</ul>\n";
}

std::string table(std::initializer_list<std::string_view> heads, const std::vector<std::vector<std::string>>& rows,
                  std::size_t text_columns) {
  std::string out = "<div class=wide><table><thead>";
  const auto add_row = [&](std::string_view tag, const auto& cells) {
    out += "<tr>";
    std::size_t column = 0;
    for (const std::string_view cell : cells) {
      out += fmt::format("<{0}{1}>{2}</{0}>", tag, column++ < text_columns ? "" : " class=n", escaped(cell));
    }
    out += "</tr>\n";
  };
  add_row("th", heads);
  out += "</thead><tbody>\n";
  for (const std::vector<std::string>& row : rows) add_row("td", row);
  return out + "</tbody></table></div>\n";
}

std::string figure(double value) {
  if (!std::isfinite(value)) return "–";
  const bool is_whole = std::abs(value) >= 99.95 && std::abs(value) < 1e9;
  return is_whole ? fmt::format("{:.0f}", value) : fmt::format("{:#.3g}", value);
}

}  // namespace crowdcal::html
