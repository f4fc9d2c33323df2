#include "proto/api/erasure.hpp"

#include <algorithm>

#include "proto/json.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::int64_t kMostRetentionDays = 36'500;

bool has_word(std::string_view text, std::string_view word) {
  const auto is_break = [&](std::size_t at) {
    return at >= text.size() || !(is_letter(text[at]) || is_digit(text[at]));
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || is_break(at - 1)) && is_break(at + word.size())) return true;
  }
  return false;
}

bool names_any(const Json& json, const std::set<std::string>& sensors) {
  if (json.is_structured())
    return std::ranges::any_of(json, [&](const Json& part) { return names_any(part, sensors); });
  return json.is_string() && std::ranges::any_of(sensors, [&](const std::string& sensor) {
           return has_word(json.get_ref<const std::string&>(), sensor);
         });
}

void redact(Json& json, const std::set<std::string>& sensors) {
  if (json.is_array()) {
    std::erase_if(json.get_ref<Json::array_t&>(), [&](const Json& entry) { return names_any(entry, sensors); });
  } else if (json.is_object()) {
    for (Json& member : json) redact(member, sensors);
  }
}

}  // namespace

std::string encode_erasure_receipt(const ErasureReceipt& receipt) {
  return dump({{"erased", receipt.erased}, {"overwritten", receipt.overwritten}, {"run", receipt.run}});
}

std::string report_without(std::string_view report, const std::set<std::string>& sensors) {
  Json json = Json::parse(report);
  redact(json, sensors);
  return dump(json);
}

Result<std::optional<std::int64_t>> decode_retention(std::string_view text) {
  const Result<Json> json = parse_json(text);
  if (!json) return std::unexpected(json.error());
  ObjectReader reader(*json, "");
  const std::optional<std::int64_t> days = reader.integer("days", 1, kMostRetentionDays);
  if (const std::optional<Failure> fault = reader.finish()) return std::unexpected(*fault);
  return days;
}

std::string encode_retention(std::optional<std::int64_t> days) { return dump({{"days", days ? Json(*days) : Json()}}); }

}  // namespace crowdcal
