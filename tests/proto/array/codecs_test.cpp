#include <gmock/gmock.h>

#include "core/support/random.hpp"
#include "proto/array/arrivals.hpp"
#include "proto/array/geometry.hpp"
#include "proto/array/nanoseconds.hpp"
#include "proto/array/settings.hpp"
#include "proto/settings.hpp"

namespace crowdcal {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

TEST(Nanoseconds, EverySpellingKeepsEveryDigit) {
  for (const char* text : {"1772438410.123456789", "1.772438410123456789e+09", "0001772438410.1234567891",
                           "2026-03-02T08:00:10.123456789Z", "2026-03-02 09:00:10,123456789+01:00"}) {
    EXPECT_EQ(*parse_time_ns(text), 1'772'438'410'123'456'789) << text;
  }
  EXPECT_EQ(*parse_time_ns("1.772.438.410,123456789", DecimalMark::kComma), 1'772'438'410'123'456'789);
  EXPECT_EQ(*parse_time_ns("999999999.999999999"), 999'999'999'999'999'999);
  EXPECT_EQ(*parse_time_ns("1e9"), 1'000'000'000'000'000'000);
  EXPECT_EQ(*parse_time_ns("-1.04166666667e-05"), -10'417);
  for (const char* text : {"", "soon", "NaN", "1772438410123", "9999-01-01T00:00:00Z"})
    EXPECT_FALSE(parse_time_ns(text)) << text;
}

TEST(Nanoseconds, AnyTimeReadsBackAsWritten) {
  Random random(1);
  for (int draw = 0; draw < 2000; ++draw) {
    const std::int64_t time_ns = static_cast<std::int64_t>(random.bits()) / (std::int64_t{4} << random.below(60));
    ASSERT_EQ(*parse_time_ns(format_seconds(time_ns)), time_ns);
  }
}

TEST(Arrivals, EveryFormGivesTheSameRows) {
  const std::vector<Arrival> expected = {{"7", "a", 1'772'438'410'000'000'001}, {"=b, c", "own", -500'000'000}};
  std::string written(kArrivalsHeader);
  for (const Arrival& arrival : expected) append_arrival(written, arrival);
  for (const char* body :
       {written.c_str(),
        "\xEF\xBB\xBFHall test\r\n\r\nTime;Mic;Event;note\r\n1772438410,000000001;a;7;loud\r\n-0,5;;=b, c\r\n",
        R"([{"event": 7, "microphone": "a", "time": 1772438410.000000001}, {"event": "=b, c", "time": "-0.5"}])",
        R"({"event": "7", "sensor": "a", "time_ns": 1772438410000000001}
              {"event": "=b, c", "time_ns": -500000000, "peak": {"db": 3}})"}) {
    const auto decoded = decode_arrivals(body, {.sensor = "own"});
    ASSERT_TRUE(decoded) << decoded.error().message;
    EXPECT_EQ(decoded->arrivals, expected) << body;
  }
}

TEST(Arrivals, BadRowsAreNamedAndTheRestKept) {
  const auto decoded = decode_arrivals("event,microphone,time\n1,a,0.5\n,a,1\n2,,1\n3,b,late\n4,b,0,25\n", {});
  EXPECT_EQ(decoded->arrivals.size(), 1);
  EXPECT_THAT(decoded->errors, ElementsAre(Field(&RowError::field, "event"), Field(&RowError::field, "microphone"),
                                           Field(&RowError::field, "time"), Field(&RowError::row, 6)));
  EXPECT_EQ(decoded->rejections.at("b").count, 2);
  EXPECT_EQ(decode_arrivals(R"([1, {"event": [1], "microphone": "a", "time": 1}])", {})->rejected, 2);
}

TEST(Arrivals, AWrongFileIsRefusedWhole) {
  EXPECT_THAT(decode_arrivals("event,microphone,delay\n1,a,2\n", {}).error().message, HasSubstr("delay"));
  EXPECT_THAT(decode_arrivals("event,mic,sensor,time\n", {}).error().message, HasSubstr("mean the same"));
  EXPECT_THAT(decode_arrivals(R"([{"event": 1,)", {}).error().message, HasSubstr("malformed"));
  EXPECT_TRUE(decode_arrivals("event,mic,time\n1,a,1\n1,b,1\n", {.limits = {.rows = 1}}).error().too_large);
}

TEST(Anchors, AResultReadsBackAsAnchors) {
  const Geometry geometry{
      .microphones = {{.name = "=a", .position = Point{0.1, -2, 1e-7}}, {.name = "b", .reason = "lost, sadly"}}};
  EXPECT_EQ(*decode_anchors(geometry_csv(geometry), 3), (Anchors{{"=a", {0.1, -2, 1e-7}}}));
  EXPECT_EQ(*decode_anchors("Microphone;X;Y\na;1,5;2\n", 2), (Anchors{{"a", {1.5, 2, 0}}}));
  EXPECT_THAT(decode_anchors("microphone,x,y\na,1,2\n", 3).error().message, HasSubstr("and z"));
  EXPECT_THAT(decode_anchors("microphone,x,y\na,1,\n", 2).error().message, HasSubstr("line 2"));
  EXPECT_THAT(decode_anchors("microphone,x,y\na,1,2\na,1,3\n", 2).error().message, HasSubstr("two positions"));
}

TEST(ArraySettings, ReadBackAsWrittenAndNameTheirFaults) {
  const Settings settings =
      *decode_settings(R"({"array": {"dimensions": 2, "clocks": "free", "anchors": {"a": [1, 2]}}})");
  EXPECT_EQ(settings.array, (ArraySettings{.dimensions = 2, .clocks = Clocks::kFree, .anchors = {{"a", {1, 2, 0}}}}));
  EXPECT_EQ(decode_settings(encode_settings(settings))->array, settings.array);
  EXPECT_FALSE(decode_settings("{}")->array);
  EXPECT_THAT(decode_settings(R"({"array": {"sped": 1}})").error().message, HasSubstr("sped"));
  EXPECT_THAT(decode_settings(R"({"array": {"anchors": {"a": [1, 2]}}})").error().message, HasSubstr("3 numbers"));
  EXPECT_THAT(decode_settings(R"({"array": {"clocks": "free", "method": "svd"}})").error().message, HasSubstr("auto"));
  EXPECT_THAT(decode_settings(R"({"array": {}, "quantities": {"pm25": {}}})").error().message, HasSubstr("both"));
}

TEST(Nanoseconds, AreRefusedWhereADifferenceWouldOverflow) {
  EXPECT_EQ(*parse_whole_ns("-4500000000000000001"), -4'500'000'000'000'000'001);
  EXPECT_THAT(parse_whole_ns("5332788428649766708").error().message, HasSubstr("145 years"));
  EXPECT_THAT(parse_whole_ns("-9223372036854775808").error().message, HasSubstr("145 years"));
}

TEST(Nanoseconds, ReadsFullWidthDigitsAsTheirPlainTwins) {
  EXPECT_EQ(*parse_time_ns("34561\uFF192"), 3'456'192'000'000'000);
  EXPECT_EQ(*parse_time_ns("\u2212\uFF11\uFF12\uFF13\uFF14\uFF15\uFF16\uFF0E\uFF17"), -123'456'700'000'000);
}

}  // namespace
}  // namespace crowdcal
