#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

std::vector<std::string> influx(std::string_view body, std::string_view precision = "s", std::string_view own = "") {
  return lines(decode_line_protocol(body, campaign(own), *precision_ns(precision)));
}

TEST(LineProtocol, ReadsTagsFieldsAndEscapes) {
  EXPECT_THAT(influx("# note\n\nmy\\ air,city=Calais,sensor=bike\\ 1\\,\\=a "
                     "pm25=8.4,lat=50.9,lon=1.8,rh=61i,n=2u,e=1e2 1772438410\r\n"
                     "air,sensor=b,lat=1,lon=2,floor=3 say=\"a \\\"b\\\", c\nd=1\",ok=true,wind\\ speed=3 1772438410\n"
                     "bad"),
              ElementsAre("bike 1,=a 2026-03-02T08:00:10Z @50.9,1.8 pm25=8.4 rh=61 n=2 e=100",
                          "b 2026-03-02T08:00:10Z @1,2 wind speed=3", says("row 6", "field")));
}

TEST(LineProtocol, HonoursEveryPrecision) {
  const std::pair<const char*, const char*> cases[] = {{"", "1772438400000000000"},
                                                       {"n", "1772438400000000000"},
                                                       {"ns", "1772438400000999999"},
                                                       {"u", "1772438400000000"},
                                                       {"us", "1772438400000000"},
                                                       {"ms", "1772438400000"},
                                                       {"s", "1772438400"},
                                                       {"m", "29540640"},
                                                       {"h", "492344"}};
  for (const auto& [precision, count] : cases) {
    EXPECT_THAT(influx(fmt::format("m,sensor=a v=1 {}", count), precision), ElementsAre("a 2026-03-02T08:00:00Z v=1"));
  }
  EXPECT_FALSE(precision_ns("days"));
  EXPECT_THAT(influx("m,sensor=a v=1 1772438400", ""), ElementsAre(says("row 1 time", "precision")));
  EXPECT_THAT(influx("m,sensor=a v=1 9000000000000000000", "h"), ElementsAre(says("row 1 time", "precision")));
}

TEST(LineProtocol, ABadLineCostsOnlyItself) {
  for (const char* bad :
       {"m", "m,sensor v=1", "m,sensor=a v=", "m,sensor=a v=1x", "m,sensor=a v=\"open", "m,sensor=a v=1 soon",
        "m,sensor=a v=1,", "m,sensor=a v=1 1772438410 2", "m v=1", "m,sensor=a pm25=\"high\"", ",sensor=a v=1"}) {
    EXPECT_THAT(influx(fmt::format("{}\nm,sensor=b v=2 1772438410\n", bad)),
                ElementsAre("b 2026-03-02T08:00:10Z v=2", testing::StartsWith("row 1")))
        << bad;
  }
}

// Each of these lines closes the string of the one before, and opens another.
TEST(LineProtocol, DoesNotReadTheWholeBodyAgainForEachBadLine) {
  std::string body;
  for (int line = 0; line < 20'000; ++line) body += "m pm25=1\",a=\"\n";
  const DecodeResult decoded = decode_line_protocol(body + "m,sensor=b v=2\n", campaign());
  EXPECT_EQ(decoded->rejected(), 20'000);
  EXPECT_EQ(decoded->accepted(), 1);
  // What that costs: after so many bad lines, a string no longer spans two.
  const std::string spanning = "m v=1 soon\nm,sensor=b say=\"a\nb\",v=2\n";
  EXPECT_EQ(decode_line_protocol(spanning, campaign())->accepted(), 1);
  EXPECT_EQ(decode_line_protocol(body + "\"x\n" + spanning, campaign())->accepted(), 0);
}

TEST(LineProtocol, TakesTheAirrohrFirmwaresInfluxOption) {
  const char* body =
      R"(feinstaub,node=esp8266-4242 SDS_P2=8.40,GPS_lat=-200.0,GPS_lon=-200.0,GPS_timestamp="",signal="-78 dBm")";
  EXPECT_THAT(influx(body, ""), ElementsAre("esp8266-4242 2027-01-01T00:00:00Z pm25=8.4"));
  EXPECT_THAT(influx(body, "", "balcony"), ElementsAre("balcony 2027-01-01T00:00:00Z pm25=8.4"));
}

std::vector<std::string> airrohr(const Parameters& values, std::string_view own = "") {
  std::vector<std::string> entries;
  for (const auto& [type, text] : values)
    entries.push_back(fmt::format(R"({{"value_type":"{}","value":"{}"}})", type, text));
  return lines(decode_airrohr(fmt::format(R"({{"esp8266id":"4242","sensordatavalues":[{}]}})", fmt::join(entries, ",")),
                              campaign(own)));
}

TEST(Airrohr, P2IsPm25AndP1IsPm10) {
  EXPECT_THAT(airrohr({{"PMS_P1", "12.10"},
                       {"PMS_P2", "8.40"},
                       {"PMS_P0", "5"},
                       {"P2", "900"},
                       {"BME280_humidity", "nan"},
                       {"BME280_temperature", "-1.5"},
                       {"signal", "-78 dBm"},
                       {"samples", "600"}}),
              ElementsAre("esp8266-4242 2027-01-01T00:00:00Z P2=900 pm10=12.1 pm25=8.4 pm1=5 temperature=-1.5"));
}

TEST(Airrohr, TheCampaignsAliasChoosesAmongModules) {
  EXPECT_THAT(airrohr({{"PMS_P2", "7"}, {"SDS_P2", "8"}}), ElementsAre(testing::EndsWith("PMS_P2=7 pm25=8")));
}

TEST(Airrohr, TheTokenOutlivesTheBoard) {
  EXPECT_THAT(airrohr({{"SDS_P2", "8"}}, "balcony"), ElementsAre("balcony 2027-01-01T00:00:00Z pm25=8"));
}

TEST(Airrohr, OnlyAFreshFixIsAPosition) {
  const auto with = [](const char* degrees, const char* stamp) {
    return airrohr({{"GPS_lat", degrees}, {"GPS_lon", degrees}, {"GPS_height", "3"}, {"GPS_timestamp", stamp}}, "a");
  };
  EXPECT_THAT(with("50.5", "2026-12-31T23:59:40.000"), ElementsAre("a 2027-01-01T00:00:00Z @50.5,50.5"));
  EXPECT_THAT(with("50.5", "2026-12-31T22:00:00.000"), ElementsAre("a 2027-01-01T00:00:00Z"));
  EXPECT_THAT(with("-200.000000", "1970-01-01T00:00:00.000"), ElementsAre("a 2027-01-01T00:00:00Z"));
  EXPECT_THAT(failure_of(decode_airrohr("[]", campaign())), HasSubstr("sensordatavalues"));
}

}  // namespace
}  // namespace crowdcal
