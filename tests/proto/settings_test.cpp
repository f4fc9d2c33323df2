#include "proto/settings.hpp"

#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

TEST(Settings, EveryKeyIsReadAndWrittenBack) {
  const Settings given = *decode_settings(R"({"every_s": 2, "aliases": {"sensor": ["node"]}, "quantities": {
      "noise": {"unit": "dB", "aliases": ["LAeq"], "distance_m": 20, "window_s": 60, "reach_m": 900, "method": "spain-cal",
                "response": "offset", "scale": "decibel", "valid_range": [30, null], "covariates": ["wind"],
                "datasheet": {"offset": -0.9, "gain": 5}, "mu": 10, "lambda": 0.5, "atoms": 2},
      "dust": {}}})");
  for (const Settings& settings : {given, *decode_settings(encode_settings(given))}) {
    EXPECT_EQ(settings.every_s, 2);
    EXPECT_THAT(settings.aliases.at("sensor"), ElementsAre("node"));
    const QuantitySettings& q = settings.quantities.at(0);
    EXPECT_THAT(
        std::tie(q.name, q.unit, q.aliases, q.distance_m, q.window_s, q.reach_m, q.method, q.response, q.scale,
                 q.valid_range, q.covariates, q.datasheet, q.mu, q.lambda, q.atoms),
        testing::FieldsAre("noise", "dB", ElementsAre("LAeq"), 20, 60, 900, Method::kSpainCal, Response::kOffset,
                           Scale::kDecibel, Range{30, kInfinity}, ElementsAre("wind"), Line{-0.9, 5}, 10, 0.5, 2));
    EXPECT_EQ(settings.quantities.at(1).distance_m, QuantitySettings{}.distance_m);
    EXPECT_FALSE(settings.quantities[1].datasheet);
  }
}

TEST(Settings, FaultsAreNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"every": 5})", "unknown key \"every\""},
      {R"({"every_s": 0.5})", "every_s must be a number from 1"},
      {R"({"every_s": 1, "every_s": 2})", "\"every_s\" twice"},
      {"{\n  \"every_s\": ,\n}", "line 2, column 14"},
      {"[]", "must be an object"},
      {R"({"quantities": {"pm25": {"distance": 5}}})", "unknown key \"distance\" in quantities.pm25"},
      {R"({"quantities": {"pm25": {"window_s": "300"}}})", "quantities.pm25.window_s must be a number"},
      {R"({"quantities": {"pm25": {"method": "best"}}})", "one of auto, in-cal"},
      {R"({"quantities": {"pm25": {"atoms": 2.5}}})", "whole number"},
      {R"({"quantities": {"pm25": {"valid_range": [5, 1]}}})", "[low, high]"},
      {R"({"quantities": {"pm25": {"datasheet": {"gain": 0}}}})", "datasheet.gain must be above 0"},
      {R"({"quantities": {"pm25": {"covariates": ["pm25"]}}})", "covariates"},
      {R"({"quantities": {"time": {}}})", "cannot name a quantity"},
      {R"({"quantities": {"a": {"aliases": ["X"]}, "b": {"aliases": ["x"]}}})", "would mean both"},
      {"[[[[[[[[[[[[[[[[[[[[", "nested"},
  };
  for (const auto& [text, words] : cases) EXPECT_THAT(failure_of(decode_settings(text)), HasSubstr(words));
}

}  // namespace
}  // namespace crowdcal
