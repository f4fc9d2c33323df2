#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "proto/readings/builder.hpp"
#include "proto/readings/json_rows.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

constexpr std::string_view kJsonSpace = " \t\r\n";
constexpr std::size_t kUsualReadingBytes = 64;

// Whatever the body's form, as one array: JSON lines get commas where they have line breaks between objects, which no
// valid document has. Every byte keeps its place, but for the bracket in front.
std::string as_array(std::string_view body, bool is_array) {
  std::string text;
  text.reserve(body.size() + 2 + simdjson::SIMDJSON_PADDING);
  text.append(is_array ? " " : "[").append(body).append(is_array ? " " : "]");
  for (std::size_t at = is_array ? std::string::npos : text.find('}'); at != std::string::npos;) {
    const std::size_t after = text.find_first_not_of(kJsonSpace, at + 1);
    const std::size_t line_break = std::string_view(text).substr(0, after).find_first_of("\r\n", at);
    if (line_break != std::string::npos && text[after] == '{') text[line_break] = ',';
    at = text.find('}', after);
  }
  return text;
}

// The walk is lazy, and checks only what it is asked for.
[[gnu::noinline]] error_code check(ondemand::value value, int depth);

// What stands unquoted must be a literal or a number. Python and JavaScript write NaN and Infinity too.
bool is_scalar(std::string_view token) {
  if (token.starts_with('-')) token.remove_prefix(1);
  if (token.empty()) return false;
  if (is_digit(token[0]))
    return std::ranges::all_of(
        token, [](char c) { return is_digit(c) || c == '.' || c == '-' || c == '+' || (c | 0x20) == 'e'; });
  return token == "null" || token == "true" || token == "false" || same_but_for_case(token, "nan") ||
         token == "Infinity";
}

// A member's value as text: empty for null, and a mere sign of it for an object or an array.
error_code read_text(ondemand::value value, int depth, std::string_view& text) {
  text = value.raw_json_token();
  if (text.starts_with('"')) {
    // Most strings hold no escape, and need not be copied.
    const bool is_bare = text.size() > 1 && text.back() == '"' && !text.contains('\\');
    if (is_bare) {
      text = text.substr(1, text.size() - 2);
      SIMDJSON_TRY(value.get_raw_json_string().error());
    } else {
      SIMDJSON_TRY(value.get_string().get(text));
    }
  } else if (text.starts_with('{') || text.starts_with('[')) {
    text = text[0] == '{' ? "{...}" : "[...]";
    return check(value, depth + 1);
  } else {
    while (!text.empty() && !is_plain(text.back())) text.remove_suffix(1);
    if (!is_scalar(text)) return simdjson::TAPE_ERROR;
    if (text == "null") text = "";
  }
  if (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) text = trimmed(text);
  return simdjson::SUCCESS;
}

error_code check(ondemand::value value, int depth) {
  constexpr int kMaxDepth = 16;
  if (depth > kMaxDepth) return simdjson::DEPTH_ERROR;
  std::string_view text;
  if (value.raw_json_token().starts_with('[')) {
    for (auto element : value.get_array()) {
      SIMDJSON_TRY(element.error());
      SIMDJSON_TRY(read_text(element.value_unsafe(), depth, text));
    }
  } else {
    for (auto member : value.get_object()) {
      SIMDJSON_TRY(member.unescaped_key().error());
      SIMDJSON_TRY(read_text(member.value_unsafe().value(), depth, text));
    }
  }
  return simdjson::SUCCESS;
}

[[gnu::flatten]] error_code read_reading(ondemand::value reading, BatchBuilder& builder) {
  std::string_view text;
  if (!reading.raw_json_token().starts_with('{')) {
    builder.reject("", "a reading must be an object");
    return read_text(reading, 0, text);
  }
  for (auto member : reading.get_object()) {
    std::string_view key;
    SIMDJSON_TRY(member.unescaped_key().get(key));
    SIMDJSON_TRY(read_text(member.value_unsafe().value(), 0, text));
    const BatchBuilder::Field& field = builder.field(key);
    if (field.kind == FieldKind::kSensor && (text == "{...}" || text == "[...]")) {
      if (field.rank == Vocabulary::kOwnName) builder.reject(key, "a sensor's name must be text");
    } else if (!builder.is_overruled(field)) {
      builder.take(field, text);
    }
  }
  return simdjson::SUCCESS;
}

// Where the faults are that the parser finds without saying where: bad bytes, and a string that does not end.
std::size_t offset_of_bad_text(std::string_view body) {
  bool in_string = false;
  std::size_t opened = 0;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (in_string && body[at] == '\\') {
      ++at;
    } else if (body[at] == '"') {
      if (in_string && !is_utf8(body.substr(opened, at - opened))) return opened;
      in_string = !in_string;
      opened = at;
    } else if (in_string ? static_cast<unsigned char>(body[at]) < ' ' : (body[at] & 0x80) != 0) {
      return at;
    }
  }
  return body.size();
}

DecodeFailure malformed(std::string_view body, std::size_t offset, error_code error) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  std::string_view cause = "a comma, colon, bracket or value is wrong or missing";
  if (error == simdjson::UTF8_ERROR) cause = "the text is not UTF-8";
  if (error == simdjson::DEPTH_ERROR) cause = "it is nested too deeply";
  if (error == simdjson::STRING_ERROR) cause = "a string has a wrong escape";
  if (error == simdjson::UNCLOSED_STRING || error == simdjson::UNESCAPED_CHARS) {
    cause = "a string is not closed, or holds a control character";
  }
  return {fmt::format("the JSON is malformed at {}: {}", place_in(body, offset), cause)};
}

// Calls read(row, value, go_on), which returns an error code, until it clears `go_on`.
template <class Read>
std::optional<DecodeFailure> walk(std::string_view body, Read read) {
  body = without_bom(body);
  const std::size_t start = body.find_first_not_of(kJsonSpace);
  const char first = start == std::string_view::npos ? ' ' : body[start];
  if (first != '[' && first != '{') {
    return DecodeFailure{"the JSON is malformed at line 1, column 1: it must be an object or an array, in UTF-8"};
  }
  // A parser keeps buffers of several times its largest input, so only a small one stays.
  thread_local ondemand::parser kept;
  ondemand::parser passing;
  ondemand::parser& parser = body.size() < (1 << 18) ? kept : passing;
  const std::string text = as_array(body, first == '[');
  ondemand::document document;
  if (const error_code error = parser.iterate(text.data(), text.size(), text.capacity()).get(document)) {
    return malformed(body, offset_of_bad_text(body), error);
  }
  const auto here = [&]() -> std::size_t {
    const char* location = nullptr;
    return document.current_location().get(location) ? body.size() : location - text.data() - 1;
  };
  // The parser may run past the end of an array that lacks its last bracket.
  if (text[text.find_last_not_of(kJsonSpace)] != ']') return malformed(body, body.size(), simdjson::TAPE_ERROR);

  std::size_t row = 0;
  bool go_on = true;
  for (auto element : document.get_array()) {
    const error_code error = element.error() ? element.error() : read(++row, element.value_unsafe(), go_on);
    if (error) return malformed(body, here(), error);
    if (!go_on) return std::nullopt;
  }
  if (document.current_location().error() == simdjson::SUCCESS) return malformed(body, here(), simdjson::TAPE_ERROR);
  return std::nullopt;
}

}  // namespace

DecodeResult decode_json(std::string_view body, const DecodeOptions& options) {
  BatchBuilder builder(options);
  builder.reserve(std::min(options.limits.rows, body.size() / kUsualReadingBytes));
  const auto read = [&](std::size_t row, ondemand::value reading, bool& go_on) {
    builder.begin_row(row);
    SIMDJSON_TRY(read_reading(reading, builder));
    go_on = builder.end_row();
    return simdjson::SUCCESS;
  };
  if (std::optional<DecodeFailure> failure = walk(body, read)) return std::unexpected(*std::move(failure));
  return std::move(builder).finish();
}

std::optional<DecodeFailure> for_each_json_row(std::string_view body,
                                               const std::function<bool(std::size_t, const JsonMembers*)>& take) {
  JsonMembers members;
  return walk(body, [&](std::size_t row, ondemand::value value, bool& go_on) {
    if (!value.raw_json_token().starts_with('{')) {
      go_on = take(row, nullptr);
      std::string_view text;
      return read_text(value, 0, text);
    }
    members.clear();
    for (auto member : value.get_object()) {
      auto& [key, text] = members.emplace_back();
      SIMDJSON_TRY(member.unescaped_key().get(key));
      SIMDJSON_TRY(read_text(member.value_unsafe().value(), 0, text));
    }
    go_on = take(row, &members);
    return simdjson::SUCCESS;
  });
}

DecodeResult decode_readings(std::string_view body, const DecodeOptions& options, const CsvOptions& csv) {
  return looks_like_json(body) ? decode_json(body, options) : decode_csv(body, options, csv);
}

}  // namespace crowdcal
