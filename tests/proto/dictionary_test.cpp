#include "proto/dictionary.hpp"

#include <gmock/gmock.h>

#include "proto/field.hpp"
#include "proto/json.hpp"
#include "proto/settings.hpp"

namespace crowdcal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Dictionary, ReadsAsPeopleSaveItAndAsItIsWritten) {
  for (const char* text :
       {"lat,lon,=road,plume,remark\n50.95,1.86,0.25,1e-3,checked\n-3,4,0,2\n",
        "\xEF\xBB\xBFPatterns\r\n;Longitude;Latitude;=road;plume\r\n0;1,86;50,95;0,25;0,001\r\n\r\n1;4;-3;0;2"}) {
    const auto first = decode_dictionary(text);
    ASSERT_TRUE(first) << first.error().message;
    EXPECT_THAT(encode_dictionary(*first), HasSubstr("'=road"));
    for (const Dictionary& dictionary : {*first, *decode_dictionary(encode_dictionary(*first))}) {
      EXPECT_THAT(dictionary.atom_names, ElementsAre("=road", "plume"));
      EXPECT_THAT(dictionary.positions, ElementsAre(Position{50.95, 1.86}, Position{-3, 4}));
      EXPECT_THAT(dictionary.values, ElementsAre(0.25, 0.001, 0, 2));
    }
  }
}

TEST(Dictionary, FaultsAreNamed) {
  std::string wide = "lat,lon";
  for (std::size_t atom = 0; atom <= kMaxAtoms; ++atom) wide += ",a" + std::to_string(atom);
  wide += "\n1,2";
  for (std::size_t atom = 0; atom <= kMaxAtoms; ++atom) wide += ",1";
  const std::pair<std::string, const char*> cases[] = {
      {"a,b\n1,2", "one column \"lat\""},
      {"lat,lon\n1,2", "a column for each atom"},
      {"lat,lon,a\n", "needs rows"},
      {"lat,lon,a\n1,2,0", "every value"},
      {"lat,lon,a\n1,2,3\n91,2,3", "line 3: \"lat\" must be degrees"},
      {"lat,lon,a\n1,2,\n1,3,1", "line 2: \"a\" must be a number"},
      {"lat,lon,a\n1,2,high\n1,3,1", "\"high\""},
      {"lat,lon,a\n1,2,3,4", "more fields"},
      {"lat,lon,a\n#N/A,2,3", "\"#N/A\""},
      {wide, "at most 1000 atoms"},
  };
  for (const auto& [text, words] : cases) {
    const auto result = decode_dictionary(text);
    ASSERT_FALSE(result) << text;
    EXPECT_THAT(result.error().message, HasSubstr(words));
  }
}

TEST(Confidence, IsKeptInTheSettings) {
  const Settings settings = *decode_settings(R"({"quantities": {"a": {"confidence": {"bike 1": 0.5}}}})");
  EXPECT_EQ(decode_settings(encode_settings(settings))->quantities[0].confidence_in("bike 1"), 0.5);
  EXPECT_THAT(decode_settings(R"({"quantities": {"a": {"confidence": {"b": -1}}}})").error().message,
              HasSubstr("confidence.b"));
}

std::string written(ExportFormat format) {
  const FieldScene scene{86'400'000,
                         {{{1.5, 2.5}, Box{{1, 2}, {2, 3}}, 7.25, 2, Status::kAbsolute}, {{5, 6}, std::nullopt, 8}}};
  FieldWriter writer(format);
  std::string out;
  writer.begin(out);
  writer.write(out, {.name = "=\"a\""}, scene);
  writer.end(out);
  return out;
}

TEST(FieldWriter, WritesCsv) {
  EXPECT_EQ(written(ExportFormat::kCsv), R"(quantity,time,lat,lon,value,sensors,status
"'=""a""",1970-01-02T00:00:00Z,1.5,2.5,7.25,2,absolute
"'=""a""",1970-01-02T00:00:00Z,5,6,8,0,inferred
)");
}

TEST(FieldWriter, WritesGeoJsonWithOutlines) {
  const Json features = parse_json(written(ExportFormat::kGeoJson))->at("features");
  EXPECT_EQ(dump(features[0]["geometry"]["coordinates"]), "[[[2,1],[3,1],[3,2],[2,2],[2,1]]]");
  EXPECT_EQ(features[0]["properties"]["quantity"], "=\"a\"");
  EXPECT_EQ(features[0]["properties"]["value"], 7.25);
  const Json& disc = features[1]["geometry"]["coordinates"][0];
  EXPECT_EQ(disc.front(), disc.back());
  EXPECT_NEAR(distance_m({5, 6}, {disc[3][1], disc[3][0]}), 75, 0.1);
}

}  // namespace
}  // namespace crowdcal
