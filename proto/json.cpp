#include "proto/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/data/basics.hpp"
#include "proto/text/text.hpp"
#include "proto/text/time.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMaxDepth = 16;
constexpr std::size_t kMaxKeys = 1024;

// Goes through a document before it is built, and stops at the first fault.
class Checker final : public Json::json_sax_t {
 public:
  explicit Checker(std::string_view text) : text_(text) {}

  const std::string& fault() const { return fault_; }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) return fail(fmt::format("the JSON has the key {} twice", in_quotes(name)));
    return keys_.back().size() <= kMaxKeys || fail(fmt::format("a JSON object has more than {} keys", kMaxKeys));
  }

  bool parse_error(std::size_t read, const std::string&, const Json::exception& error) override {
    // The library's message has its own code and place first, and may end with a long echo.
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash == std::string_view::npos ? cause.find(']') + 2 : dash + 3);
    const bool is_text = is_utf8(text_) && !text_.contains('\0');
    return fail(fmt::format("the JSON is malformed at {}: {}", place_in(text_, std::max<std::size_t>(read, 1) - 1),
                            is_text ? printable(cause.substr(0, 120)) : "the text is not UTF-8"));
  }

 private:
  bool open() {
    keys_.emplace_back();
    return keys_.size() <= kMaxDepth || fail(fmt::format("the JSON is nested more than {} deep", kMaxDepth));
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  bool fail(std::string message) {
    fault_ = std::move(message);
    return false;
  }

  std::string_view text_;
  std::vector<std::set<std::string>> keys_;
  std::string fault_;
};

}  // namespace

Result<Json> parse_json(std::string_view text) {
  Checker checker(text);
  if (!Json::sax_parse(text, &checker)) return std::unexpected(Failure{checker.fault()});
  return Json::parse(text);
}

std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

Json time_json(std::int64_t time_ms) {
  return time_ms == kBeforeAll || time_ms == kAfterAll ? Json() : Json(format_time(time_ms));
}

Json range_json(const Range& range) {
  const auto end = [](double value) { return std::isinf(value) ? Json() : Json(value); };
  return Json::array({end(range.low), end(range.high)});
}

ObjectReader::ObjectReader(const Json& object, std::string path) : object_(object), path_(std::move(path)) {
  if (!object.is_object()) fault_ = Failure{(path_.empty() ? "the JSON" : printable(path_)) + " must be an object"};
}

const Json* ObjectReader::member(std::string_view key) {
  const auto found = object_.find(asked_.emplace_back(key));
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> ObjectReader::text(std::string_view key) {
  const Json* value = member(key);
  if (value != nullptr && value->is_string()) return std::string(trimmed(value->get_ref<const std::string&>()));
  if (value != nullptr) refuse(key, "text");
  return std::nullopt;
}

std::optional<std::vector<std::string>> ObjectReader::texts(std::string_view key) {
  const Json* value = member(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_array() || !std::ranges::all_of(*value, &Json::is_string)) {
    refuse(key, "an array of texts");
    return std::nullopt;
  }
  std::vector<std::string> texts;
  for (const Json& element : *value) texts.emplace_back(trimmed(element.get_ref<const std::string&>()));
  return texts;
}

std::optional<bool> ObjectReader::boolean(std::string_view key) {
  const Json* value = member(key);
  if (value != nullptr && value->is_boolean()) return value->get<bool>();
  if (value != nullptr) refuse(key, "true or false");
  return std::nullopt;
}

std::optional<double> ObjectReader::number(std::string_view key, double low, double high) {
  const Json* value = member(key);
  if (value != nullptr && value->is_number() && Range{low, high}.contains(*value)) return value->get<double>();
  if (value == nullptr) return std::nullopt;
  if (std::isinf(high)) {
    refuse(key, std::isinf(low) ? "a number" : fmt::format("a number from {} up", low));
  } else {
    refuse(key, fmt::format("a number from {} to {}", low, high));
  }
  return std::nullopt;
}

std::optional<std::int64_t> ObjectReader::integer(std::string_view key, std::int64_t low, std::int64_t high) {
  const Json* value = member(key);
  if (value == nullptr) return std::nullopt;
  const double number = value->is_number() ? value->get<double>() : kMissing;
  if (number == std::floor(number) && std::abs(number) < 0x1p63) {
    const auto whole = value->get<std::int64_t>();
    if (whole >= low && whole <= high) return whole;
  }
  refuse(key, fmt::format("a whole number from {} to {}", low, high));
  return std::nullopt;
}

std::optional<std::int64_t> ObjectReader::time(std::string_view key) {
  const Json* value = member(key);
  if (value == nullptr) return std::nullopt;
  const Result<std::int64_t> time = parse_time_or_date(value->is_string() ? value->get<std::string>() : dump(*value));
  if (time) return *time;
  adopt(Failure{path_to(key) + ": " + time.error().message});
  return std::nullopt;
}

void ObjectReader::refuse(std::string_view key, std::string_view expected) {
  const auto found = object_.find(std::string(key));
  std::string given;
  if (found != object_.end() && found->is_primitive()) {
    given = ", not " + (found->is_string() ? "the text " + in_quotes(found->get<std::string>()) : dump(*found));
  }
  adopt(Failure{fmt::format("{} must be {}{}", path_to(key), expected, given)});
}

void ObjectReader::adopt(const std::optional<Failure>& fault) {
  if (!fault_) fault_ = fault;
}

std::string ObjectReader::path_to(std::string_view key) const {
  return printable(path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key));
}

std::optional<Failure> ObjectReader::finish() const {
  if (!object_.is_object()) return fault_;
  // A misspelt key comes first, since it explains why another is missing.
  for (const auto& member : object_.items()) {
    if (std::ranges::find(asked_, member.key()) != asked_.end()) continue;
    return Failure{fmt::format("unknown key {}{}; the keys are {}", in_quotes(member.key()),
                               path_.empty() ? "" : " in " + printable(path_), fmt::join(asked_, ", "))};
  }
  return fault_;
}

}  // namespace crowdcal
