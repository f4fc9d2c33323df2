#include "proto/records.hpp"

#include <fstream>

#include "proto/export.hpp"
#include "proto/json.hpp"
#include "proto/outcomes.hpp"
#include "proto/stored.hpp"
#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

QuantitySettings pm25() { return {.name = "pm25"}; }

Calibration plain() {
  return {.sensor = "a",
          .status = Status::kAbsolute,
          .periods = {{.status = Status::kAbsolute, .knots = {{0, {4, 2}}}}},
          .offset_sd = 0.5,
          .gain_sd = 0.25,
          .offset_gain_correlation = -0.8,
          .fitted_range = Range{6, 88},
          .rendezvous = 312,
          .hops = 2};
}

Calibration eventful() {
  Calibration calibration = plain();
  calibration.reason = "Why.";
  calibration.gain_sd = kMissing;
  calibration.hops.reset();
  calibration.periods.push_back({kMorningMs,
                                 false,
                                 Status::kRelative,
                                 {{kMorningMs, {0.1, 1.0 / 3}}, {kNowMs, {-1e-300, 3}}},
                                 {{"humidity", {40, 90}, {0, 1}, {0, 0.7}, 0.2, 0.3, {0, kInfinity}}}});
  calibration.faults = {{{kBeforeAll, kMorningMs}, "Indoors."}};
  calibration.stuck_covariates = {{"humidity", 1, {0, 5000}}, {"humidity", 99.9, {kNowMs, kAfterAll}}};
  return calibration;
}

TEST(Record, IsAsTheApiPromises) {
  Json expected = Json::parse(R"({"sensor": "a", "quantity": "pm25", "status": "absolute", "offset": 4, "gain": 2,
      "offset_sd": 0.5, "gain_sd": 0.25, "offset_gain_correlation": -0.8,
      "correction": {"form": "linear", "intercept": -2, "slope": 0.5}, "fitted_range": [6, 88],
      "rendezvous": 312, "hops": 2, "faults": [], "run": 42, "computed_at": "2026-03-02T08:00:10Z"})");
  EXPECT_EQ(Json::parse(encode_record(plain(), pm25(), {42, kMorningMs, true})), expected);
  expected.erase("rendezvous");
  expected.erase("hops");
  EXPECT_EQ(Json::parse(encode_record(plain(), pm25(), {42, kMorningMs, false})), expected);
}

TEST(Record, WithCovariatesASimpleClientFailsLoudly) {
  const Json record = Json::parse(encode_record(eventful(), pm25(), {}));
  EXPECT_EQ(record["correction"]["form"], "covariates");
  EXPECT_FALSE(record["correction"].contains("slope"));
  EXPECT_EQ(record["correction"]["covariates"][0]["stuck_values"], Json::array({99.9}));
  EXPECT_EQ(record["gain"], 3);
  EXPECT_EQ(record["periods"][1]["knots"][0]["gain"], 1.0 / 3);
  EXPECT_EQ(dump(record["faults"]), R"([{"from":null,"to":"2026-03-02T08:00:10Z","reason":"Indoors."}])");
  EXPECT_TRUE(record.at("run").is_null() && record.at("gain_sd").is_null());
  const std::vector<Outcome> outcomes = {{.quantity = "pm25", .calibrations = {plain(), eventful()}}};
  EXPECT_THAT(encode_outcomes_csv(outcomes),
              testing::EndsWith("\na,pm25,absolute,4,2,0.5,0.25,-0.8,-2,0.5,6,88,312,2,\n"
                                "a,pm25,absolute,-1e-300,3,0.5,,-0.8,,,6,88,312,,Why.\n"));
}

Range range_of(const Json& ends) {
  return {ends[0].is_null() ? -kInfinity : ends[0].get<double>(),
          ends[1].is_null() ? kInfinity : ends[1].get<double>()};
}

Calibration behind(const Json& correction) {
  Calibration calibration = plain();
  Period& period = calibration.periods[0];
  if (correction["form"] == "linear") {
    const double gain = 1 / correction["slope"].get<double>();
    period.knots[0].line = {-gain * correction["intercept"].get<double>(), gain};
    return calibration;
  }
  period.knots[0].line = {correction["offset"], correction["gain"]};
  for (const Json& table : correction["covariates"]) {
    period.covariates.push_back({table["name"], table["knots"], table["offset"], table["log_gain"],
                                 table["default_offset"], table["default_log_gain"], range_of(table["valid_range"])});
    for (const double value : table["stuck_values"])
      calibration.stuck_covariates.push_back({table["name"], value, {0, kAfterAll}});
  }
  return calibration;
}

TEST(CorrectionVectors, AreWhatTheServerPublishesAndComputes) {
  const Json file = Json::parse(std::ifstream(CROWDCAL_SOURCE_DIR "/proto/correction-vectors.json"));
  ASSERT_GE(file["cases"].size(), 5);
  for (const Json& test : file["cases"]) {
    const Json& correction = test["correction"];
    const Calibration calibration = behind(correction);
    QuantitySettings quantity{.name = file["quantity"]};
    if (correction.contains("valid_range")) quantity.valid_range = range_of(correction["valid_range"]);
    EXPECT_EQ(record_json(calibration, quantity, {})["correction"], correction);

    for (const Json& vector : test["vectors"]) {
      Json reading = vector["reading"];
      reading["time"] = kMorningMs / 1000;
      const DecodeResult decoded = decode_json(dump(reading), campaign("a"));
      const double corrected = Corrector(decoded->batch.rows, quantity)(calibration, 0);
      const double expected = vector["expected"].is_null() ? kMissing : vector["expected"].get<double>();
      EXPECT_THAT(corrected, testing::NanSensitiveDoubleNear(expected, file["tolerance"].get<double>())) << vector;
    }
  }
}

TEST(StoredCalibration, ComesBackWholeOrNotAtAll) {
  for (const Calibration& calibration : {plain(), eventful(), prior_calibration("new", false, pm25())}) {
    const std::string bytes = pack_calibration(calibration);
    const Calibration back = *unpack_calibration(bytes);
    EXPECT_EQ(encode_record(back, pm25(), {.for_admin = true}),
              encode_record(calibration, pm25(), {.for_admin = true}));
    EXPECT_EQ(pack_calibration(back), bytes);
    EXPECT_FALSE(unpack_calibration(bytes.substr(0, bytes.size() - 1)));
  }
  EXPECT_FALSE(unpack_calibration(pack_calibration({.periods = {}})));
}

TEST(StoredCalibration, RefusesNumbersThatDoNotFitAndEndlessNesting) {
  const std::pair<const char*, Json> changes[] = {
      {"/1/3/0/3/0/0", -1e20}, {"/1/3/0/3/0/0", UINT64_MAX}, {"/1/8", -1}, {"/1/9", 2.5}, {"/1/1", (1LL << 32) + 1}};
  for (const auto& [place, number] : changes) {
    Json json = Json::from_cbor(pack_calibration(plain()));
    json.at(Json::json_pointer(place)) = number;
    std::string bytes;
    Json::to_cbor(json, bytes);
    EXPECT_THAT(failure_of(unpack_calibration(bytes)), HasSubstr("damaged")) << place;
  }
  // An array of one, and the starts of an array, a text and bytes of unstated length.
  for (const char opening : {'\x81', '\x9f', '\x7f', '\x5f'}) {
    EXPECT_THAT(failure_of(unpack_calibration(std::string(1 << 20, opening))), HasSubstr("damaged"));
  }
}

TEST(Corrector, InterpolatesBetweenKnotsHoweverFarApart) {
  const Calibration calibration{.periods = {{.knots = {{kBeforeAll, {0, 1}}, {kAfterAll, {2, 1}}}}}};
  const Series rows{.time_ms = {0}, .columns = {{"pm25", {10}}}};
  EXPECT_EQ(Corrector(rows, pm25())(calibration, 0), 9);
}

std::string exported(ExportFormat format, const Batch& batch) {
  ExportWriter writer(format, value_names_of(batch.rows), {pm25()});
  Calibration calibration = plain();
  calibration.faults = {{{kMorningMs + 1, kAfterAll}, "Stuck."}};
  std::string text;
  writer.begin(text);
  writer.write(text, batch.sensor_names[0], batch.rows, std::array<const Calibration*, 1>{&calibration});
  writer.end(text);
  return text;
}

const char* const kAwkward =
    R"json([{"sensor": "=SUM(1;\"2\")", "time": 1772438410, "lat": 50.9, "lon": -1.8, "pm25": 10, "@x,y": -0.1},
                                 {"sensor": "=SUM(1;\"2\")", "time": 1772438410.5, "pm25": 1e21}])json";

TEST(Export, HoldsNoFormulaAndImportsBackUnchanged) {
  const DecodeResult sent = decode_json(kAwkward, campaign());
  const std::string text = exported(ExportFormat::kCsv, sent->batch);
  EXPECT_EQ(text,
            "sensor,time,lat,lon,pm25,\"'@x,y\",pm25_calibrated,pm25_status\n"
            "\"'=SUM(1;\"\"2\"\")\",2026-03-02T08:00:10Z,50.9,-1.8,10,-0.1,3,absolute\n"
            "\"'=SUM(1;\"\"2\"\")\",2026-03-02T08:00:10.500Z,,,1e+21,,,faulty\n");
  EXPECT_EQ(lines(csv(text)), lines(sent));
}

TEST(Export, GeoJsonPutsLongitudeFirst) {
  const Json features =
      Json::parse(exported(ExportFormat::kGeoJson, decode_json(kAwkward, campaign())->batch))["features"];
  EXPECT_EQ(features[0]["geometry"]["coordinates"], Json::array({-1.8, 50.9}));
  EXPECT_EQ(features[0]["properties"]["pm25_calibrated"], 3);
  EXPECT_TRUE(features[1].at("geometry").is_null());
  EXPECT_EQ(
      dump(features[1]["properties"]),
      R"json({"sensor":"=SUM(1;\"2\")","time":"2026-03-02T08:00:10.500Z","pm25":1e+21,"@x,y":null,"pm25_calibrated":null,"pm25_status":"faulty"})json");
}

}  // namespace
}  // namespace crowdcal
