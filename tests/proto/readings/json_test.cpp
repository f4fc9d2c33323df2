#include "proto/json.hpp"

#include "core/support/random.hpp"
#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

std::vector<std::string> json(std::string_view body) { return lines(decode_json(body, campaign())); }

std::vector<std::string> with(std::string_view members) {
  return json(fmt::format(R"({{"sensor": "a", "time": 1772438410, {}}})", members));
}

std::vector<std::string> at(std::string_view time) {
  return json(fmt::format(R"({{"sensor": "a", "time": {}}})", time));
}

TEST(JsonReadings, TakesAnObjectAnArrayOrLines) {
  const std::string one =
      R"({"sensor": "a", "time": "2026-03-02T08:00:10Z", "lat": 50.9513, "lon": 1.8587, "pm25": 21.4})";
  const std::string two = "{\n \"rpm\": -3,\n \"time\": 1772438410.25,\n \"sensor\": 17\n}";
  const auto both =
      ElementsAre("a 2026-03-02T08:00:10Z @50.9513,1.8587 pm25=21.4", "17 2026-03-02T08:00:10.250Z rpm=-3");
  EXPECT_THAT(json("\uFEFF[" + one + "," + two + "]\r\n"), both);
  EXPECT_THAT(json(one + "\r\n\r\n" + two + "\n"), both);
  EXPECT_THAT(json(one + "\r" + two), both);
  EXPECT_THAT(failure_of(decode_readings("// Monday\n" + one, campaign())), HasSubstr("JSON is malformed at line 1"));
  EXPECT_THAT(json(two), ElementsAre("17 2026-03-02T08:00:10.250Z rpm=-3"));
  EXPECT_THAT(json(" [ ] "), IsEmpty());
}

TEST(JsonReadings, OneBadRowNeverCostsTheGoodOnes) {
  const DecodeResult decoded = decode_json(R"([
      {"sensor": "a", "time": 1772438410, "pm25": "high"},
      {"sensor": "b", "time": 1772438410, "pm25": 1},
      {"sensor": "a", "time": 1772438410, "lat": 91, "lon": 0, "only_here": 1},
      7,
      {"time": 1772438410},
      {"sensor": "b", "pm25": 2}])",
                                           campaign());
  EXPECT_THAT(lines(decoded), ElementsAre("b 2026-03-02T08:00:10Z pm25=1", says("row 1 pm25", "\"high\" is not"),
                                          says("row 3 lat", "91"), says("row 4", "object"),
                                          says("row 5 sensor", "no sensor"), says("row 6 time", "no time")));
  EXPECT_THAT(decoded->batch.sensor_names, ElementsAre("b"));
  EXPECT_EQ(decoded->batch.rows.columns.size(), 1);
  EXPECT_THAT(decoded->rejected_at, ElementsAre(0, 1, 1, 1, 1));
  EXPECT_EQ(decoded->rejections.at("a").count, 2);
  EXPECT_EQ(decoded->rejections.at("a").last.field, "lat");
}

TEST(JsonReadings, NullAndNanAreMissingValues) {
  for (const char* missing : {"null", "NaN", "\"nan\"", "\"\""}) {
    EXPECT_THAT(with(fmt::format(R"("pm25": {}, "humidity": "71")", missing)),
                ElementsAre("a 2026-03-02T08:00:10Z humidity=71"));
  }
  for (const char* wrong : {"Infinity", "1e999", "true", "[1]", "{}"}) {
    EXPECT_THAT(with(fmt::format(R"("pm25": {})", wrong)), ElementsAre(says("row 1 pm25", "not a finite number")));
  }
}

TEST(JsonReadings, TextThatTheCampaignDoesNotUseIsLeftOutWithANote) {
  const DecodeResult decoded =
      decode_json(R"({"sensor": "a", "time": 1772438410, "firmware": {"v": [1]}, "pm25": 2})", campaign());
  EXPECT_THAT(lines(decoded), ElementsAre("a 2026-03-02T08:00:10Z pm25=2"));
  EXPECT_THAT(decoded->notes, ElementsAre(HasSubstr("firmware")));
}

TEST(JsonReadings, ARepeatedKeyIsNeverSilentlyLost) {
  EXPECT_THAT(with(R"("pm25": 1, "pm25": 2)"), ElementsAre(says("row 1 pm25", "twice")));
  EXPECT_THAT(with(R"("pm25": 1, "SDS_P2": 2)"), ElementsAre(says("row 1 SDS_P2", "twice")));
  EXPECT_THAT(with(R"("sensor": "b")"), ElementsAre(says("row 1 sensor", "twice")));
}

TEST(JsonReadings, AWrongClockIsNamed) {
  EXPECT_THAT(at("12"), ElementsAre(says("row 1 time", "never have been set")));
  EXPECT_THAT(at("\"1999-12-31T23:59:59.999Z\""), ElementsAre(says("row 1 time", "before 2000")));
  EXPECT_THAT(at("\"2000-01-01T00:00:00Z\""), ElementsAre("a 2000-01-01T00:00:00Z"));
  EXPECT_THAT(at("\"2027-01-02T00:00:00Z\""), ElementsAre("a 2027-01-02T00:00:00Z"));
  EXPECT_THAT(at("\"2027-01-02T00:00:01Z\""), ElementsAre(says("row 1 time", "more than a day ahead")));
  EXPECT_THAT(at("1772438410000"), ElementsAre(says("row 1 time", "milliseconds")));
  EXPECT_THAT(at("1e300"), ElementsAre(says("row 1 time", "milliseconds")));
  EXPECT_THAT(at("\"2080-00-01T00:00:00Z\""), ElementsAre(says("row 1 time", "not a day of the calendar")));
  EXPECT_THAT(at("\"2026-03-02T15:00:10\""), ElementsAre(says("row 1 time", "no time zone")));
}

TEST(JsonReadings, AReceiverWithoutAFixGivesNoPlace) {
  EXPECT_THAT(with(R"("lat": -200, "lon": -200)"), ElementsAre("a 2026-03-02T08:00:10Z"));
  EXPECT_THAT(with(R"("lat": 0, "lon": 0)"), ElementsAre("a 2026-03-02T08:00:10Z @0,0"));
  EXPECT_THAT(with(R"("lat": 50, "lon": null)"), ElementsAre(says("row 1 lon", "both")));
}

TEST(JsonReadings, TheTokenNamesTheSensorUnlessTheReadingDoes) {
  const char* body = R"([{"time": 1772438410, "device_id": "chip"}, {"time": 1772438410, "sensor": "other"}])";
  EXPECT_THAT(decode_json(body, campaign("mine"))->batch.sensor_names, ElementsAre("mine", "other"));
  EXPECT_THAT(decode_json(body, campaign())->batch.sensor_names, ElementsAre("chip", "other"));
  EXPECT_THAT(json(R"({"bike": "b", "Timestamp": 1772438410, "latitude": 1, "lng": 2, "PM2.5": 3})"),
              ElementsAre("b 2026-03-02T08:00:10Z @1,2 pm25=3"));
  EXPECT_THAT(json(R"({"sensor": "a\nb", "time": 1772438410})"), ElementsAre(says("row 1 sensor", "control")));
}

TEST(JsonReadings, AMalformedBodyGivesThePlaceOfItsFault) {
  const std::pair<const char*, const char*> cases[] = {{"[{\"a\": 1},\n {\"a\": oops}]", "line 2, column 8"},
                                                       {"{\"a\": \"b}\n", "line 1, column 10"},
                                                       {"[{\"a\": 1}", "line 1, column 10"},
                                                       {"[{\"a\": 1}] [1]", "line 1, column 12"},
                                                       {"{\"a\": \"\xff\"}", "line 1, column 7"},
                                                       {"", "line 1"}};
  for (const auto& [body, place] : cases) EXPECT_THAT(json(body), ElementsAre(says("failure", place))) << body;
  EXPECT_THAT(json(std::string(5000, '[') + std::string(5000, ']')), ElementsAre(says("failure", "nested")));
}

TEST(JsonReadings, AgreesWithAStrictParserOnWhatIsMalformed) {
  const std::string sound = R"([{"sensor":"a","time":1772438410,"x":{"y":[true,null,"z"]},"pm25":2},{"lat":null},[7]])";
  Random random(4);
  for (int draw = 0; draw < 20'000; ++draw) {
    std::string body = sound;
    for (std::size_t edits = 1 + random.below(3); edits > 0; --edits) {
      body.replace(1 + random.below(body.size() - 1), random.below(2), random.below(2),
                   "[]{}:,\" \\x"[random.below(10)]);
    }
    ASSERT_EQ(static_cast<bool>(decode_json(body, campaign())), Json::accept(body)) << body;
  }
}

TEST(JsonReadings, LimitsRefuseTheWholeBodyAsTooLarge) {
  const auto is_too_large = [](const DecodeLimits& limits) {
    DecodeOptions options = campaign("a");
    options.limits = limits;
    const DecodeResult result = decode_json(R"([{"time": 1772438410, "x": 1}, {"time": 1772438411, "y": 1}])", options);
    return !result && result.error().too_large;
  };
  EXPECT_FALSE(is_too_large({.rows = 2, .value_names = 2, .cells = 4}));
  EXPECT_TRUE(is_too_large({.rows = 1}));
  EXPECT_TRUE(is_too_large({.value_names = 1}));
  EXPECT_TRUE(is_too_large({.cells = 3}));
}

}  // namespace
}  // namespace crowdcal
