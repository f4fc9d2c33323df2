#include "proto/text/text.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

namespace crowdcal {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr auto kSpaces =
    std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\u00A0", "\u202F", "\u200B", kByteOrderMark});

char lower(char c) { return is_letter(c) ? static_cast<char>(c | 0x20) : c; }

bool continues_character(char c) { return (c & 0xC0) == 0x80; }

// C0, DEL, or in two bytes C1.
bool is_control(std::string_view character) {
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(character[index]); };
  return byte(0) < 0x20 || byte(0) == 0x7F || (character.size() > 1 && byte(0) == 0xC2 && byte(1) < 0xA0);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    if (!text.empty() && is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

std::vector<std::string> split_list(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    const std::string_view part = trimmed(text.substr(start, end - start));
    if (!part.empty()) parts.emplace_back(part);
    start = end + 1;
  }
  return parts;
}

bool same_but_for_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, {}, lower, lower);
}

std::string folded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_gap = text[at] == ' ' || text[at] == '-' || text[at] == '_';
    // "pm1_0" is not "pm10".
    const bool parts_digits = at > 0 && at + 1 < text.size() && is_digit(text[at - 1]) && is_digit(text[at + 1]);
    if (!is_gap || parts_digits) result += lower(text[at]);
  }
  return result;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    while ((text[at] & 0x80) != 0 && end < text.size() && continues_character(text[end])) ++end;
    const std::string_view character = text.substr(at, end - at);
    result += is_control(character) || (!is_plain(text[at]) && !is_utf8(character)) ? "?" : character;
    at = end;
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 60);
  while (shown > 0 && shown < text.size() && continues_character(text[shown])) --shown;
  return fmt::format("\"{}{}\"", printable(text.substr(0, shown)), shown < text.size() ? "..." : "");
}

std::optional<std::string> name_fault(std::string_view name) {
  if (name.empty()) return "is empty";
  if (name.size() > kMaxNameBytes) return fmt::format("is longer than {} bytes", kMaxNameBytes);
  if (std::ranges::all_of(name, is_plain)) return std::nullopt;
  if (!is_utf8(name)) return "is not UTF-8 text; save the file as UTF-8";
  if (printable(name) != name) return "holds a control character, such as a line break";
  if (trimmed(name) != name) return "starts or ends with a space";
  return std::nullopt;
}

std::optional<std::string> path_name_fault(std::string_view name) {
  // Browsers resolve these two, even when they are percent-encoded.
  if (name == "." || name == "..") return "cannot stand in a URL; add a letter or digit";
  return name_fault(name);
}

bool looks_like_json(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with("//") || text.starts_with("```"))
    text = trimmed(text.substr(std::min(text.find('\n'), text.size())));
  if (!text.starts_with('[')) return text.starts_with('{');
  // A CSV file may start with a title in brackets.
  text = trimmed(text.substr(1));
  return text.empty() || !is_letter(text[0]) || text.starts_with("null");
}

std::string place_in(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;  // 0 on the first line.
  return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, before.size() - line_start + 1);
}

}  // namespace crowdcal
