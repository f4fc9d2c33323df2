#include "proto/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "proto/array/settings.hpp"
#include "proto/json.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kMaxQuantities = 64;
constexpr std::size_t kMaxConfidences = 1000;
constexpr std::size_t kMaxAliases = 64;
constexpr double kYearS = 366 * 86'400;
constexpr double kHalfwayRoundEarthM = 20'000'000;

template <class T>
void update(T& target, std::optional<T> value) {
  if (value) target = *std::move(value);
}

bool is_reserved(const std::string& name) {
  const std::string key = folded(name);
  return key == "sensor" || key == "time" || key == "lat" || key == "lon";
}

std::vector<std::string> read_names(ObjectReader& reader, std::string_view key, std::size_t most) {
  std::vector<std::string> names = reader.texts(key).value_or(std::vector<std::string>());
  if (names.size() > most) reader.refuse(key, fmt::format("at most {} names", most));
  for (const std::string& name : names) {
    if (const std::optional<std::string> fault = name_fault(name)) {
      reader.adopt(Failure{fmt::format("{}: the name {} {}", reader.path_to(key), in_quotes(name), *fault)});
    }
  }
  return names;
}

Range read_range(ObjectReader& reader, std::string_view key) {
  const Json* ends = reader.member(key);
  if (ends == nullptr) return {};
  const auto end = [&](std::size_t index, double open) {
    const Json& value = (*ends)[index];
    return value.is_null() ? open : value.is_number() ? value.get<double>() : kMissing;
  };
  const Range range =
      ends->is_array() && ends->size() == 2 ? Range{end(0, -kInfinity), end(1, kInfinity)} : Range{0, 0};
  if (!(range.low < range.high)) reader.refuse(key, "[low, high], with low below high and null for an open end");
  return range;
}

std::optional<Line> read_datasheet(ObjectReader& quantity) {
  const Json* json = quantity.member("datasheet");
  if (json == nullptr) return std::nullopt;
  ObjectReader reader(*json, quantity.path_to("datasheet"));
  Line line;
  update(line.offset, reader.number("offset", -kInfinity, kInfinity));
  update(line.gain, reader.number("gain", -kInfinity, kInfinity));
  if (line.gain <= 0) reader.refuse("gain", "above 0");
  quantity.adopt(reader.finish());
  return line;
}

// Calls read(name, reader) for each member of an object whose keys are users' names.
template <class Read>
void read_named(ObjectReader& parent, std::string_view key, std::size_t most, Read read) {
  const Json* json = parent.member(key);
  if (json == nullptr) return;
  if (!json->is_object() || json->size() > most) {
    return parent.refuse(key, fmt::format("an object with at most {} names as its keys", most));
  }
  ObjectReader reader(*json, parent.path_to(key));
  for (const auto& member : json->items()) {
    if (const std::optional<std::string> fault = path_name_fault(member.key())) {
      return parent.adopt(Failure{fmt::format("{}: the name {} {}", key, in_quotes(member.key()), *fault)});
    }
    read(member.key(), reader);
  }
  parent.adopt(reader.finish());
}

QuantitySettings read_quantity(const std::string& name, ObjectReader& reader) {
  QuantitySettings quantity{.name = name};
  update(quantity.unit, reader.text("unit"));
  if (!quantity.unit.empty() && name_fault(quantity.unit)) reader.refuse("unit", "a short text on one line");
  quantity.aliases = read_names(reader, "aliases", kMaxAliases);
  update(quantity.distance_m, reader.number("distance_m", 0.01, kHalfwayRoundEarthM));
  update(quantity.window_s, reader.number("window_s", 0.001, kYearS));
  update(quantity.reach_m, reader.number("reach_m", 0, kHalfwayRoundEarthM));
  if (const auto visits = reader.integer("max_visits", 10'000, 200'000'000)) quantity.max_visits = *visits;
  update(quantity.method, reader.choice<Method>("method"));
  update(quantity.response, reader.choice<Response>("response"));
  update(quantity.scale, reader.choice<Scale>("scale"));
  quantity.valid_range = read_range(reader, "valid_range");
  quantity.covariates = read_names(reader, "covariates", kMaxCovariates);
  for (const std::string& covariate : quantity.covariates) {
    if (is_reserved(covariate) || covariate == name || std::ranges::count(quantity.covariates, covariate) > 1) {
      reader.refuse("covariates", "distinct names of other values, which " + in_quotes(covariate) + " is not");
    }
  }
  quantity.datasheet = read_datasheet(reader);
  quantity.mu = reader.number("mu", 0, kInfinity);
  quantity.lambda = reader.number("lambda", 0, kInfinity);
  quantity.atoms = reader.integer("atoms", 1, 1000);
  read_named(reader, "confidence", kMaxConfidences, [&](const std::string& sensor, ObjectReader& weights) {
    if (const std::optional<double> weight = weights.number(sensor, 0, 1e6)) quantity.confidence[sensor] = *weight;
  });
  return quantity;
}

// Names match in any letter case, so each spelling must lead to one name.
std::optional<Failure> find_clash(const Settings& settings) {
  std::map<std::string, std::string> meanings = {
      {"sensor", "sensor"}, {"time", "time"}, {"lat", "lat"}, {"lon", "lon"}};
  std::optional<Failure> clash;
  const auto add = [&](const std::string& name, const std::vector<std::string>& aliases) {
    for (std::size_t index = 0; index <= aliases.size(); ++index) {
      const std::string& spelling = index == 0 ? name : aliases[index - 1];
      const std::string& meant = meanings.emplace(folded(spelling), name).first->second;
      if (meant == name || clash) continue;
      clash =
          Failure{fmt::format("{} would mean both {} and {}", in_quotes(spelling), in_quotes(meant), in_quotes(name))};
    }
  };
  for (const QuantitySettings& quantity : settings.quantities) {
    if (is_reserved(quantity.name)) return Failure{in_quotes(quantity.name) + " cannot name a quantity"};
    add(quantity.name, quantity.aliases);
    for (const std::string& covariate : quantity.covariates) add(covariate, {});
  }
  for (const auto& [name, aliases] : settings.aliases) add(name, aliases);
  return clash;
}

Json quantity_json(const QuantitySettings& quantity) {
  Json json;
  json["unit"] = quantity.unit;
  json["aliases"] = quantity.aliases;
  json["distance_m"] = quantity.distance_m;
  json["window_s"] = quantity.window_s;
  json["reach_m"] = quantity.reach_m;
  json["max_visits"] = quantity.max_visits;
  json["method"] = name_of(quantity.method);
  json["response"] = name_of(quantity.response);
  json["scale"] = name_of(quantity.scale);
  json["valid_range"] = range_json(quantity.valid_range);
  json["covariates"] = quantity.covariates;
  if (quantity.datasheet)
    json["datasheet"] = {{"offset", quantity.datasheet->offset}, {"gain", quantity.datasheet->gain}};
  if (quantity.mu) json["mu"] = *quantity.mu;
  if (quantity.lambda) json["lambda"] = *quantity.lambda;
  if (quantity.atoms) json["atoms"] = *quantity.atoms;
  if (!quantity.confidence.empty()) json["confidence"] = quantity.confidence;
  return json;
}

}  // namespace

Result<Settings> decode_settings(std::string_view text) {
  const Result<Json> json = parse_json(text);
  if (!json) return std::unexpected(json.error());
  Settings settings;
  ObjectReader reader(*json, "");
  update(settings.every_s, reader.number("every_s", 1, kYearS));
  read_named(reader, "quantities", kMaxQuantities, [&](const std::string& name, ObjectReader& quantities) {
    const Json defaults = Json::object();
    const Json* given = quantities.member(name);
    ObjectReader keys(given == nullptr ? defaults : *given, quantities.path_to(name));
    settings.quantities.push_back(read_quantity(name, keys));
    quantities.adopt(keys.finish());
  });
  read_named(reader, "aliases", kMaxAliases, [&](const std::string& name, ObjectReader& aliases) {
    settings.aliases[name] = read_names(aliases, name, kMaxAliases);
  });
  settings.array = read_array_settings(reader);
  if (settings.array && !settings.quantities.empty())
    reader.adopt(Failure{"a campaign cannot have both quantities and an array"});
  reader.adopt(find_clash(settings));
  if (const std::optional<Failure> fault = reader.finish()) return std::unexpected(*fault);
  return settings;
}

Json settings_json(const Settings& settings) {
  Json json;
  json["every_s"] = settings.every_s;
  json["quantities"] = Json::object();
  for (const QuantitySettings& quantity : settings.quantities)
    json["quantities"][quantity.name] = quantity_json(quantity);
  json["aliases"] = Json::object();
  for (const auto& [name, aliases] : settings.aliases) json["aliases"][name] = aliases;
  if (settings.array) json["array"] = array_settings_json(*settings.array);
  return json;
}

std::string encode_settings(const Settings& settings) { return dump(settings_json(settings)); }

}  // namespace crowdcal
