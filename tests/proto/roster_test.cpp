#include "proto/roster.hpp"

#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

Sensor enrolled(std::string_view roster, Sensor sensor = {}) {
  const Result<Roster> decoded = decode_roster(roster);
  for (const RosterEntry& entry : decoded->entries) apply_entry(entry, kNowMs, sensor);
  return sensor;
}

TEST(Roster, JsonAndASpreadsheetSayTheSame) {
  const Sensor expected{"gare",  Role::kReference, {"pm25", "no2"},
                        kHourMs, Stamp::kEnd,      {{kBeforeAll, Position{50.951, 1.85}, "BAM"}}};
  EXPECT_EQ(enrolled(R"([{"sensor": "gare", "role": "reference", "quantities": ["pm25", "no2"], "model": "BAM",
                          "lat": 50.951, "lon": 1.85, "averaging_s": 3600, "stamp": "end"}])"),
            expected);
  const char* sheet =
      "\uFEFFStations\r\nSensor ID;Role;Quantities;Model;Latitude;Longitude;Averaging_s;Stamp;Owner\r\n"
      "gare;Reference;pm25, no2;BAM;50,951;1,85;3.600;END;city\r\n";
  EXPECT_EQ(enrolled(sheet), expected);
  EXPECT_THAT(decode_roster(sheet)->notes, ElementsAre(HasSubstr("Owner")));
  EXPECT_EQ(enrolled("```csv\nsensor\n# Stations\ngare\n```\n", expected), expected);
}

TEST(Roster, AMoveNeverChangesThePast) {
  const Sensor first = enrolled("sensor,lat,lon,model\na,1,2,SDS\n");
  const Sensor moved = enrolled("sensor,lat,lon\na,3,4\n", first);
  EXPECT_THAT(moved.history,
              ElementsAre(SensorFacts{kBeforeAll, Position{1, 2}, "SDS"}, SensorFacts{kNowMs, Position{3, 4}, "SDS"}));
  EXPECT_EQ(enrolled("sensor,lat,lon,model\na,3,4,SDS\n", moved), moved);
  EXPECT_FALSE(enrolled("sensor,mobile\na,yes\n", first).facts_at(kNowMs)->position);
}

TEST(Roster, ALateSwapHoldsUntilTheNextChange) {
  const Sensor moved = enrolled("sensor,lat,lon,model\na,1,2,SDS\na,3,4,\n");
  const char* swap = R"({"sensor": "a", "from": "2026-03-02T08:00:10Z", "event": "swap", "model": "SPS30"})";
  const Sensor swapped = enrolled(swap, moved);
  EXPECT_THAT(swapped.history, ElementsAre(SensorFacts{kBeforeAll, Position{1, 2}, "SDS"},
                                           SensorFacts{kMorningMs, Position{1, 2}, "SPS30", true},
                                           SensorFacts{kNowMs, Position{3, 4}, "SPS30"}));
  EXPECT_EQ(enrolled(swap, swapped), swapped);
}

TEST(Roster, FaultsAreNamedWithTheirRow) {
  const std::pair<const char*, const char*> cases[] = {
      {"sensor,role\na,\nb,boss\n", "row 3: role must be sensor or reference"},
      {"sensor,lat,lon\na,50,\n", "both lat and lon"},
      {"sensor,lat,lon\na,95,1\n", "lat must be"},
      {"sensor,from\na,02/03/2026\n", "day or the month first"},
      {"sensor,event\na,party\n", "swap or cleaning"},
      {"sensor,quantities\na,pm25;no\x1b[2\n", "row 2: the quantity \"no?[2\" holds a control character"},
      {"sensor,quantities\na,\xb5g\n", "is not UTF-8"},
      {"name,role\na,sensor\n", "no column \"sensor\""},
      {R"([{"sensor": "a"}, {"sensor": "b", "rol": "reference"}])", "row 2: unknown key \"rol\""},
      {R"([{"role": "reference"}])", "name is empty"},
  };
  for (const auto& [text, words] : cases) EXPECT_THAT(failure_of(decode_roster(text)), HasSubstr(words));
}

}  // namespace
}  // namespace crowdcal
