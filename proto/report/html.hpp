#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crowdcal::html {

// Text as it must be written inside an element or a quoted attribute.
std::string escaped(std::string_view text);

// An element that holds only text.
std::string element(std::string_view tag, std::string_view text);
std::string list(std::span<const std::string> items);
// Cells are text. The first `text_columns` are set left, and the figures after them right.
std::string table(std::initializer_list<std::string_view> heads, const std::vector<std::vector<std::string>>& rows,
                  std::size_t text_columns = 1);

// To three digits, or a dash if it is missing.
std::string figure(double value);

}  // namespace crowdcal::html
