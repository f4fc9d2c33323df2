#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "proto/csv/field.hpp"
#include "proto/csv/table.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

std::string_view unguarded(std::string_view field) {
  return field.starts_with('\'') && looks_like_formula(field) ? field.substr(1) : field;
}

// The lowest bit set is in the first of the word's bytes that equals `wanted`.
std::uint64_t match_byte(std::uint64_t word, char wanted) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const std::uint64_t difference = word ^ (kOnes * static_cast<unsigned char>(wanted));
  return (difference - kOnes) & ~difference & (kOnes << 7);
}

}  // namespace

CsvRows::CsvRows(std::string_view text, char delimiter, std::size_t first_line)
    : at_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter), next_line_(first_line) {}

bool CsvRows::next() {
  while (at_ != end_ && !fault_) {
    if (read_row() && has_text_from(0)) return true;
  }
  return false;
}

bool CsvRows::has_text_from(std::size_t column) const {
  for (; column < size(); ++column) {
    if (!fields_[column].empty()) return true;
  }
  return false;
}

inline const char* CsvRows::field_end(const char* from) const {
  if constexpr (std::endian::native == std::endian::little) {
    for (std::uint64_t word = 0; end_ - from >= 8; from += 8) {
      std::memcpy(&word, from, 8);
      const std::uint64_t found = match_byte(word, delimiter_) | match_byte(word, '\n') | match_byte(word, '\r');
      if (found != 0) return from + std::countr_zero(found) / 8;
    }
  }
  while (from != end_ && *from != delimiter_ && *from != '\n' && *from != '\r') ++from;
  return from;
}

bool CsvRows::read_row() {
  fields_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  line_ = next_line_;
  for (;; ++at_) {
    const char* end = field_end(at_);
    std::string_view field(at_, end);
    if (!field.empty() && (field.front() <= '\'' || !is_plain(field.front()) || !is_plain(field.back()))) {
      field = unguarded(trimmed(field));
      if (field.starts_with('"') && read_quoted(std::find(at_, end, '"'))) {
        if (at_ != end_ && *at_ == delimiter_ && size() < kMaxCsvColumns) continue;
        break;
      }
      if (fault_) return false;
    }
    fields_.emplace_back(field.data(), field.size());
    at_ = end;
    if (at_ == end_ || *at_ != delimiter_ || size() == kMaxCsvColumns) break;
  }
  if (at_ != end_ && *at_ == delimiter_) {
    fault_ = Failure{fmt::format("line {} has more than {} columns", line_, kMaxCsvColumns)};
    return false;
  }
  if (at_ != end_ && *at_ == '\r') ++at_;
  if (at_ != end_ && *at_ == '\n') ++at_;
  ++next_line_;
  return true;
}

// False if the quote turns out to be part of an unquoted field, or is never closed.
bool CsvRows::read_quoted(const char* quote) {
  const char* close = std::find(quote + 1, end_, '"');
  while (end_ - close >= 2 && close[1] == '"') close = std::find(close + 2, end_, '"');
  std::string_view field(quote + 1, close);
  const std::size_t line_breaks = std::ranges::count(field, '\n');
  const char* end = close == end_ ? end_ : field_end(close + 1);
  if (close == end_ || !trimmed({close + 1, end}).empty()) {
    if (close == end_ || line_breaks > 0) {
      fault_ = Failure{fmt::format("line {}, field {} opens a quote that is not closed", next_line_, size() + 1)};
    }
    return false;
  }
  if (field.find('"') != std::string_view::npos) {
    std::string& plain = unescaped_.emplace_back();
    for (std::size_t at = 0; at < field.size(); at += field[at] == '"' ? 2 : 1) plain += field[at];
    field = plain;
  }
  fields_.push_back(unguarded(trimmed(field)));
  next_line_ += line_breaks;
  at_ = end;
  return true;
}

}  // namespace crowdcal
