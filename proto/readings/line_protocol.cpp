#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <forward_list>

#include "proto/readings/builder.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kNsPerMs = 1'000'000;

// measurement[,tag=text...] field=value[,field=value...] [timestamp]
class LineReader {
 public:
  LineReader(std::string_view body, const DecodeOptions& options, std::int64_t unit_ns)
      : at_(body.data()),
        end_(body.data() + body.size()),
        builder_(options),
        now_ms_(options.now_ms),
        unit_ns_(unit_ns),
        rereads_left_(4 * std::ssize(body) + (1 << 20)) {}

  DecodeResult read() && {
    for (std::size_t line = 1; at_ != end_; ++line) {
      skip_spaces();
      const char* start = at_;
      if (!at_line_end() && peek() != '#') {
        builder_.begin_row(line);
        breaks_in_strings_ = 0;
        if (read_line()) {
          line += breaks_in_strings_;
        } else {
          rereads_left_ -= at_ - start;
          at_ = start;
        }
        if (!builder_.end_row()) break;
        unescaped_.clear();
      }
      if (peek() != '\n') at_ = std::find(at_, end_, '\n');
      take('\n');
    }
    return std::move(builder_).finish();
  }

 private:
  char peek() const { return at_ == end_ ? '\n' : *at_; }
  bool at_line_end() const { return peek() == '\n'; }

  bool take(char wanted) {
    if (at_ == end_ || *at_ != wanted) return false;
    ++at_;
    return true;
  }

  void skip_spaces() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\r') ++at_;
  }

  bool fail(std::string_view field, std::string message) {
    builder_.reject(field, std::move(message));
    return false;
  }

  // Up to a comma, a space or the line's end, or for a key an equals sign. A backslash escapes those.
  std::string_view token(bool is_key) {
    static constexpr auto kSpecial = [] {
      std::array<bool, 256> special{};
      for (const unsigned char c : std::string_view(", =\n\r\\")) special[c] = true;
      return special;
    }();
    const char* start = at_;
    const char* at = at_;
    bool escaped = false;
    for (;; ++at) {
      while (at != end_ && !kSpecial[static_cast<unsigned char>(*at)]) ++at;
      if (at == end_ || (*at != '\\' && (*at != '=' || is_key))) break;
      if (*at == '\\' && end_ - at > 1 && is_escapable(at[1])) {
        escaped = true;
        ++at;
      }
    }
    at_ = at;
    return escaped ? unescape({start, at}) : std::string_view(start, at);
  }

  static bool is_escapable(char c) { return c == ',' || c == ' ' || c == '='; }

  std::string_view unescape(std::string_view text) {
    std::string& plain = unescaped_.emplace_front();
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '\\' || at + 1 == text.size() || !is_escapable(text[at + 1])) plain += text[at];
    }
    return plain;
  }

  bool read_line() {
    if (token(false).empty()) return fail("", "the line has no measurement");
    while (take(',')) {
      const std::string_view key = token(true);
      if (key.empty() || !take('=')) return fail(key, "a tag must be written as name=text");
      const std::string_view text = token(false);
      const BatchBuilder::Field& tag = builder_.field(key);
      if (tag.kind != FieldKind::kValue && !builder_.is_overruled(tag)) builder_.take(tag, text);
    }
    skip_spaces();
    do {
      if (!read_field()) return false;
    } while (take(','));
    skip_spaces();
    return read_time();
  }

  bool read_field() {
    const std::string_view key = token(true);
    if (key.empty() || !take('=')) return fail(key, "a field, written as name=value, must come here");
    const BatchBuilder::Field& field = builder_.field(key);
    std::string_view text;
    if (take('"')) {
      const char* start = at_;
      const char stop = rereads_left_ > 0 ? '"' : '\n';
      while (at_ != end_ && *at_ != '"' && *at_ != stop) {
        at_ += *at_ == '\\' && end_ - at_ > 1 && at_[1] != '\n' ? 2 : 1;
      }
      text = {start, at_};
      breaks_in_strings_ += std::ranges::count(text, '\n');
      if (!take('"')) return fail(key, "the string is not closed");
    } else {
      text = token(false);
      if (text.empty()) return fail(key, "the field has no value");
      if (text.size() > 1 && (text.back() == 'i' || text.back() == 'u')) text.remove_suffix(1);
      // Only a string or a boolean is text. Anything else was meant as a number.
      if (!field.numeric && !is_boolean(text) && !parse_number(text)) {
        return fail(key, in_quotes(text) + " is not a finite number");
      }
    }
    if (!builder_.is_overruled(field)) builder_.take(field, text);
    return true;
  }

  static bool is_boolean(std::string_view text) {
    const auto matches = [&](std::string_view word) { return same_but_for_case(text, word); };
    return is_letter(text[0]) && (matches("t") || matches("f") || matches("true") || matches("false"));
  }

  bool read_time() {
    if (at_line_end()) {
      builder_.take_time(now_ms_);
      return true;
    }
    const char* start = at_;
    std::int64_t count = 0;
    const auto [stop, error] = std::from_chars(at_, end_, count);
    at_ = stop;
    skip_spaces();
    if (error != std::errc{} || !at_line_end()) {
      return fail("time", in_quotes({start, std::find(start, end_, '\n')}) + " is not a whole number of time units");
    }
    std::int64_t time_ms = 0;
    if (unit_ns_ < kNsPerMs) {
      time_ms = floor_divide(count, kNsPerMs / unit_ns_);
    } else if (__builtin_mul_overflow(count, unit_ns_ / kNsPerMs, &time_ms)) {
      time_ms = count < 0 ? kBeforeAll : kAfterAll;
    }
    builder_.take_time(time_ms, "; check that `precision` names the timestamps' unit");
    return true;
  }

  const char* at_;
  const char* end_;
  BatchBuilder builder_;
  std::int64_t now_ms_;
  std::int64_t unit_ns_;
  // A bad line's strings may run over the lines after it, which are then read again. Once that has cost this many
  // bytes, a string must end on its own line, or else bad lines would take the square of their number in time.
  std::ptrdiff_t rereads_left_;
  std::size_t breaks_in_strings_ = 0;
  std::forward_list<std::string> unescaped_;
};

}  // namespace

Result<std::int64_t> precision_ns(std::string_view precision) {
  if (precision.empty() || precision == "n" || precision == "ns") return 1;
  if (precision == "u" || precision == "us" || precision == "\u00B5" || precision == "\u00B5s") return 1000;
  if (precision == "ms") return kNsPerMs;
  if (precision == "s") return 1000 * kNsPerMs;
  if (precision == "m") return 60'000 * kNsPerMs;
  if (precision == "h") return kHourMs * kNsPerMs;
  return std::unexpected(
      Failure{fmt::format("the precision {} is not one of ns, us, ms, s, m and h", in_quotes(precision))});
}

DecodeResult decode_line_protocol(std::string_view body, const DecodeOptions& options, std::int64_t unit_ns) {
  return LineReader(without_bom(body), options, unit_ns).read();
}

}  // namespace crowdcal
