#include "proto/text/text.hpp"

#include <bit>

#include "core/support/random.hpp"
#include "proto/text/plain.hpp"
#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

TEST(Text, NothingThatATerminalObeysIsPrintable) {
  EXPECT_EQ(printable("a\x1b[2Jb\n\u009B\xff\u00E9\u4E2D"), "a?[2Jb???\u00E9\u4E2D");
  EXPECT_EQ(in_quotes(std::string(59, 'x') + "\u00E9"), '"' + std::string(59, 'x') + "...\"");
}

TEST(Text, FoldingKeepsPm1ApartFromPm10) {
  EXPECT_EQ(folded("Sensor ID"), folded("sensor_id"));
  EXPECT_NE(folded("pm1_0"), folded("pm10"));
}

TEST(Number, EveryDoubleComesBackFromItsText) {
  Random random(1);
  for (int draw = 0; draw < 20'000; ++draw) {
    const auto value = std::bit_cast<double>(random.bits());
    if (!std::isfinite(value)) continue;
    std::string text;
    append_number(text, value);
    ASSERT_EQ(parse_number(text), value) << text;
  }
}

TEST(Number, ShortDecimalsAreWrittenAsAnyOtherNumberIs) {
  Random random(4);
  for (int draw = 0; draw < 50'000; ++draw) {
    const double whole = std::round(random.normal() * std::pow(10, random.below(17)));
    const double value = whole / std::pow(10, random.below(10));
    std::string text;
    append_number(text, value);
    ASSERT_EQ(text, fmt::format("{}", value));
  }
}

TEST(Number, TellsMissingFromWrong) {
  for (const char* text : {"", "NaN", "nan", "-nan(ind)", "null", "NA", "#N/A", "-"})
    EXPECT_TRUE(std::isnan(*parse_number(text))) << text;
  for (const char* text : {"abc", "1e999", "inf", "12 ug", "0x10", "+-1", "1,5"})
    EXPECT_FALSE(parse_number(text)) << text;
}

TEST(Number, OnlyThreeDigitsAfterTheMarkDependOnTheFile) {
  using enum DecimalMark;
  for (const DecimalMark mark : {kUnknown, kPoint, kComma}) {
    for (const char* text : {"-1013.25", "-1013,25", "-1,013.25", "-1.013,25", "\u22121\u00A0013,25", "-1'013.25",
                             "-1,01325E3", "-\uFF11\uFF10\uFF11\uFF13\uFF0E\uFF12\uFF15"}) {
      EXPECT_EQ(parse_number(text, mark), -1013.25) << text;
    }
    EXPECT_EQ(parse_number("0,125", mark), 0.125);
    EXPECT_FALSE(parse_number("1,2,3", mark));
    EXPECT_FALSE(parse_number("12.03.2026", mark));
  }
  EXPECT_EQ(parse_number("1,234", kPoint), 1234);
  EXPECT_EQ(parse_number("1,234", kComma), 1.234);
  EXPECT_EQ(parse_number("1.234", kComma), 1234);
  EXPECT_EQ(parse_number("1.234", kUnknown), 1.234);
  EXPECT_FALSE(parse_number("1,234", kUnknown));
  for (const char* text : {"\u22121.801", "-1,801"}) EXPECT_EQ(parse_degrees(text), -1.801);
}

TEST(Time, ReadsTheUsualSpellings) {
  const TimeStyle style{.zone = Zone(), .order = DateOrder::kMonthFirst};
  for (const char* text : {"2026-03-02T08:00:10Z", "2026-03-02t08:00:10.0004z", "2026-03-02 09:00:10+01:00",
                           "2026-03-02T02:30:10-0530", "2026/3/2 8:00:10", "20260302T080010Z", "3/2/2026 8:00:10 AM",
                           "3/2/26 8:00:10\u202Fam", "2 Mar 2026 08:00:10 UTC", "02-MAR-26 08:00:10",
                           "Mon, 02 Mar 2026 08:00:10 GMT", "March 2, 2026, 8:00:10", "1772438410", "1.77243841e9"}) {
    const auto time = parse_time(text, style);
    ASSERT_TRUE(time) << text;
    EXPECT_EQ(*time, kMorningMs) << text;
  }
  EXPECT_EQ(*parse_time("02.03.2026 08:00:10", {.zone = Zone()}), kMorningMs);
  EXPECT_EQ(format_time(*parse_time("2026-12-31 24:00Z")), "2027-01-01T00:00:00Z");
  EXPECT_EQ(format_time(*parse_time("2026-03-02 12:05 AM Z")), "2026-03-02T00:05:00Z");
  EXPECT_EQ(format_time(*parse_time("2026-03-02 12:05 PM Z")), "2026-03-02T12:05:00Z");
}

TEST(Time, ChecksTheCalendarAndTheClock) {
  for (const char* text : {"2080-00-10T00:00:00Z", "2026-02-29T00:00:00Z", "2026-04-31T00:00:00Z", "2026-01-257T00:00Z",
                           "2026-03-02T24:00:01Z", "2026-03-02T08:60:00Z", "2026-03-02T08:00:00+25:00",
                           "2026-03-02T08:00:00Z!", "2026-03-02T08:00:00 CET", "yesterday", "", "NaN"}) {
    EXPECT_FALSE(parse_time(text)) << text;
  }
  EXPECT_THAT(failure_of(parse_time("2026-03-02T08:00:10")), HasSubstr("no time zone"));
  EXPECT_EQ(format_time(*parse_time_or_date("2024-02-29")), "2024-02-29T00:00:00Z");
  EXPECT_FALSE(parse_time_or_date("2024-02-29 10:00"));
}

TEST(Time, EveryMillisecondComesBackFromBothItsTexts) {
  Random random(2);
  for (int draw = 0; draw < 20'000; ++draw) {
    const auto time_ms = static_cast<std::int64_t>(random.below(4'000'000'000'000));
    ASSERT_EQ(*parse_time(format_time(time_ms)), time_ms);
    ASSERT_EQ(*parse_time(fmt::format("{}.{:03}", time_ms / 1000, time_ms % 1000)), time_ms);
  }
}

TEST(Time, ThePlainSpellingIsReadAsAnyOtherIs) {
  Random random(3);
  int taken = 0;
  for (int draw = 0; draw < 20'000; ++draw) {
    std::string text = format_time(1000 * static_cast<std::int64_t>(random.below(4'000'000'000)));
    ASSERT_EQ(plain_time(text), *parse_time(text));
    text[random.below(text.size())] = static_cast<char>(random.chance(0.7) ? '0' + random.below(10) : random.bits());
    if (plain_time(text) == kBeforeAll) continue;
    ASSERT_TRUE(parse_time(text)) << text;
    ASSERT_EQ(plain_time(text), *parse_time(text)) << text;
    ++taken;
  }
  EXPECT_GT(taken, 1000);
}

TEST(Zone, FollowsSummerTimeAndRefusesWhatTheClocksLeaveOpen) {
  const TimeStyle paris{.zone = *Zone::named("Europe/Paris")};
  EXPECT_EQ(format_time(*parse_time("2026-01-10 12:00:00.5", paris)), "2026-01-10T11:00:00.500Z");
  EXPECT_EQ(format_time(*parse_time("2026-07-10 12:00", paris)), "2026-07-10T10:00:00Z");
  EXPECT_EQ(parse_time("2026-03-29 02:30", paris).error(), TimeFault::kClockChange);
  EXPECT_EQ(parse_time("2026-10-25 02:30", paris).error(), TimeFault::kClockChange);
  EXPECT_EQ(Zone::named("UTC-05:00")->to_utc(0), 5 * kHourMs);
  for (const char* name : {"Mars/Olympus", "localtime", "Europe/../UTC", "Europe", ""})
    EXPECT_FALSE(Zone::named(name)) << name;
}

}  // namespace
}  // namespace crowdcal
