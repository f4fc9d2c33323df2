#include <algorithm>
#include <array>
#include <stdexcept>

#include "proto/answers.hpp"
#include "proto/api/erasure.hpp"
#include "proto/api/publication.hpp"
#include "proto/api/tokens.hpp"
#include "proto/readings/vocabulary.hpp"
#include "proto/settings.hpp"
#include "proto/text/text.hpp"
#include "tests/fuzz/harness.hpp"

namespace crowdcal::fuzz {
namespace {

// What is taken is stored as it is encoded, so it must be taken again, and mean the same.
template <class Decode, class Encode>
auto round_trip(std::string_view body, Decode decode, Encode encode) {
  auto value = decode(body);
  if (!is_taken(value)) return value;
  const std::string stored = encode(*value);
  const auto again = decode(stored);
  REQUIRE(again && encode(*again) == stored);
  return value;
}

void check_settings(const Input& input) {
  const Result<Settings> settings = round_trip(input.body, decode_settings, encode_settings);
  if (!settings) return;
  const Vocabulary vocabulary(*settings);
  for (const QuantitySettings& quantity : settings->quantities) {
    const auto means_quantity = [&](const std::string& name) {
      const Vocabulary::Meaning* meaning = vocabulary.find(name);
      return meaning != nullptr && meaning->kind == FieldKind::kValue && meaning->name == quantity.name;
    };
    REQUIRE(means_quantity(quantity.name) && std::ranges::all_of(quantity.aliases, means_quantity));
    REQUIRE(quantity.distance_m > 0 && quantity.window_s > 0 && quantity.datasheet.value_or(Line{}).gain > 0);
  }
}

void check_public_rules(const Input& input) {
  const Result<PublicRules> rules = round_trip(input.body, decode_public_rules, encode_public_rules);
  REQUIRE(!rules || (rules->min_sensors >= 3 && rules->cell_m >= 100 && kDayMs % rules->period_ms == 0));
}

void check_retention(const Input& input) {
  const auto days = round_trip(input.body, decode_retention, encode_retention);
  REQUIRE(!days || days->value_or(1) >= 1);
}

void check_token_request(const Input& input) {
  const Result<Token> token = decode_token_request(input.body);
  if (!is_taken(token)) return;
  REQUIRE(token->kind == TokenKind::kGateway || (token->kind == TokenKind::kJoin && token->uses_left > 0));
  REQUIRE(token->label.empty() || !name_fault(token->label));
}

void check_join_request(const Input& input) {
  const Result<std::string> model = decode_join_request(input.body);
  REQUIRE(!is_taken(model) || model->empty() || !name_fault(*model));
}

// The command line's readers of what a server says. They fail in one way only.
template <auto Read>
void check_answer(const Input& input) try {
  Read(input.body);
} catch (const std::runtime_error& error) {
  check_message(error.what());
}

constexpr auto kParsers = std::to_array<Parser>({{"settings", check_settings, true},
                                                 {"publication", check_public_rules},
                                                 {"retention", check_retention},
                                                 {"token", check_token_request},
                                                 {"join", check_join_request},
                                                 {"problem", check_answer<problem_detail>},
                                                 {"receipt", check_answer<read_receipt>},
                                                 {"enrolment", check_answer<read_enrolment>},
                                                 {"run", check_answer<read_run>},
                                                 {"runs", check_answer<read_runs>},
                                                 {"sensors", check_answer<read_sensors>},
                                                 {"campaigns", check_answer<read_campaigns>}});

}  // namespace

std::span<const Parser> parsers() { return kParsers; }

}  // namespace crowdcal::fuzz
