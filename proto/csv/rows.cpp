#include <fmt/format.h>

#include <algorithm>
#include <array>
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

// Compilers turn this into SSE2 or NEON.
using Bytes [[gnu::vector_size(16)]] = char;

}  // namespace

CsvRows::CsvRows(std::string_view text, char delimiter, std::size_t first_line)
    : at_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter), next_line_(first_line) {
  fields_.reserve(16);
}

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
    for (Bytes bytes; end_ - from >= 16; from += 16) {
      std::memcpy(&bytes, from, 16);
      const auto [low, high] =
          std::bit_cast<std::array<std::uint64_t, 2>>((bytes == delimiter_) | (bytes == '\n') | (bytes == '\r'));
      if (low != 0) return from + std::countr_zero(low) / 8;
      if (high != 0) return from + 8 + std::countr_zero(high) / 8;
    }
  }
  while (from != end_ && *from != delimiter_ && *from != '\n' && *from != '\r') ++from;
  return from;
}

bool CsvRows::read_row() {
  fields_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  line_ = next_line_;
  __builtin_prefetch(at_ + std::min<std::ptrdiff_t>(end_ - at_, 1024));
  for (const char* at = at_;; ++at) {
    const char* end = field_end(at);
    if (at != end && (*at <= '\'' || !is_plain(*at) || !is_plain(end[-1]))) [[unlikely]] {
      at = read_dressed({at, end});
      if (fault_) return false;
    } else {
      fields_.emplace_back(at, end);
      at = end;
    }
    at_ = at;
    if (at == end_ || *at != delimiter_ || size() == kMaxCsvColumns) break;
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

// A field that may have spaces, quotes or a guard around it. Returns where it ends.
const char* CsvRows::read_dressed(std::string_view text) {
  const std::string_view field = unguarded(trimmed(text));
  if (field.starts_with('"') && read_quoted(text.data() + text.find('"'))) return at_;
  fields_.push_back(field);
  return text.data() + text.size();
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
  if (field.contains('"')) {
    std::string& plain = unescaped_.emplace_front();
    for (std::size_t at = 0; at < field.size(); at += field[at] == '"' ? 2 : 1) plain += field[at];
    field = plain;
  }
  fields_.push_back(unguarded(trimmed(field)));
  next_line_ += line_breaks;
  at_ = end;
  return true;
}

}  // namespace crowdcal
