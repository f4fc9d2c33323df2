#include "core/support/random.hpp"
#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

TEST(CsvReadings, FilesAsPeopleSaveThemGiveTheSameRow) {
  for (const char* text : {
           "sensor,time,lat,lon,pm25\na,2026-03-02T08:00:10Z,50.951,1.8587,21.4",
           "\uFEFFsep=;\r\nSensor;Time;Lat;Lon;PM25;;\r\na;2026-03-02T08:00:10Z;50,951;1,8587;21,4;;\r\n;;;;;;\r\n",
           "Ride log\nSensor,a,Date,2 "
           "March\n\nsensor_id\ttimestamp\tlatitude\tlng\tpm2.5\na\t1772438410\t50.951\t1.8587\t21.4\n",
           "\"sensor\", \"time\", \"lat\", \"lon\", \"pm25\"\r\"a\" , \"1772438410\",\"50,951\",\"1,8587\",\"21,4\"\r",
           "# sensor|time|lat|lon|pm25 (ug/m3)\n# "
           "started\na\u00A0|1772438410|50.951|1.8587|21.4\nsensor|time|lat|lon|pm25 (ug/m3)\n",
           "bike,Date,Time (UTC),Latitude [deg],Longitude "
           "[deg],pm25,note\na,2026-03-02,08:00:10,50.951,1.8587,21.4,\"wet, \"\"cold\"\"\"",
       }) {
    EXPECT_THAT(lines(csv(text)), ElementsAre("a 2026-03-02T08:00:10Z @50.951,1.8587 pm25=21.4")) << text;
  }
}

TEST(CsvReadings, WhatIsAmbiguousNamesTheOption) {
  const char* local = "sensor,time,pm25\na,02/03/2026 15:00:10,1\n";
  EXPECT_THAT(lines(csv(local)), ElementsAre(says("row 2 time", "?dates=dmy")));
  EXPECT_THAT(lines(csv(local, {{"dates", "dmy"}})), ElementsAre(says("row 2 time", "?zone=UTC")));
  EXPECT_THAT(lines(csv(local, {{"dates", "dmy"}, {"zone", "Asia/Ho_Chi_Minh"}})),
              ElementsAre("a 2026-03-02T08:00:10Z pm25=1"));

  const char* comma = "sensor;time;pm25\na;1772438410;1,234\n";
  EXPECT_THAT(lines(csv(comma)), ElementsAre(says("row 2 pm25", "?decimal=comma")));
  EXPECT_THAT(lines(csv(comma, {{"decimal", "point"}})), ElementsAre("a 2026-03-02T08:00:10Z pm25=1234"));

  const char* epoch = "sensor,time,pm25\na,1772438410007,1\n";
  EXPECT_THAT(lines(csv(epoch)), ElementsAre(says("row 2 time", "?epoch=ms")));
  EXPECT_THAT(lines(csv(epoch, {{"epoch", "ms"}})), ElementsAre("a 2026-03-02T08:00:10.007Z pm25=1"));

  EXPECT_THAT(failure_of(csv("time,pm25\n")), HasSubstr("?sensor=NAME"));
  EXPECT_THAT(failure_of(csv("sensor,when\n")), AllOf(HasSubstr("?column=time=COLUMN"), HasSubstr("\"when\"")));
  EXPECT_THAT(failure_of(csv("sensor,time,lat,x\n")), HasSubstr("?column=lon=COLUMN"));
  EXPECT_THAT(failure_of(csv("sensor,time\n", {{"column", "pm25=dust"}})), HasSubstr("no column \"dust\""));
}

TEST(CsvReadings, OtherRowsSettleWhatOneLeavesOpen) {
  EXPECT_THAT(lines(csv("sensor;time;pm25\na;03/02/2026 8:00Z;1,234\na;03/13/2026 24:00Z;1,5\n")),
              ElementsAre("a 2026-03-02T08:00:00Z pm25=1.234", "a 2026-03-14T00:00:00Z pm25=1.5"));
  EXPECT_EQ(csv("sensor,time\na,13/02/2026 8:00Z\na,02/13/2026 8:00Z\n")->accepted(), 0);
}

TEST(CsvReadings, LookalikesAreNotTakenForTheRealThing) {
  EXPECT_THAT(lines(csv("Date,2026-03-02\ntime,co\n1772438410,3\n", {{"sensor", "a"}})),
              ElementsAre("a 2026-03-02T08:00:10Z co=3"));
  EXPECT_THAT(lines(csv("sensor,time,lat (error),lat,lon,pm25 (sd),pm25\na,1772438410,9,1,2,3,4\n")),
              ElementsAre("a 2026-03-02T08:00:10Z @1,2 lat (error)=9 pm25 (sd)=3 pm25=4"));
}

TEST(CsvReadings, BadRowsAreNamedByTheirLine) {
  EXPECT_THAT(lines(csv("title\nsensor,time,x,y\n\na,1772438410,1,5,2\na,1772438410,ERR,2\na,1772438410,1\na,17724\n"
                        "a,1772438411,2,NaN\n\xe9,1772438410,3,4")),
              ElementsAre("a 2026-03-02T08:00:10Z x=1", "a 2026-03-02T08:00:11Z x=2", says("row 4", "5 fields"),
                          says("row 5 x", "ERR"), says("row 7", "ends after 2"), says("row 9 sensor", "UTF-8")));
  EXPECT_THAT(lines(csv("sensor,time\na,1772438410\n\"b,1772438410\nc,1772438410\n")),
              ElementsAre(says("failure", "line 3")));
}

TEST(CsvReadings, AnArchiveOfFixedSensorsIsRenamed) {
  EXPECT_THAT(lines(csv("sensor_id;sensor_type;location;lat;lon;timestamp;P1;durP1;P2\n7;SDS011;9;48.120;-1.600;2026-"
                        "03-02T08:00:10;30.50;;12.25\n",
                        {{"zone", "UTC"}, {"column", "pm10=P1"}, {"column", "pm25=P2"}, {"skip", "location"}})),
              ElementsAre("7 2026-03-02T08:00:10Z @48.12,-1.6 pm10=30.5 pm25=12.25"));
}

TEST(CsvReadings, AHeaderThatDoesNotFitItsRowsIsRefusedUntilReplaced) {
  const std::string rows = "2026/03/02 08:00:10;8.4;;6.5;81\n";
  const std::string text = "Time;SDS_P2;Temp;Humidity\n" + rows;
  Parameters options = {{"sensor", "a"}, {"position", "48.1,-1.6"}, {"zone", "UTC"}};
  EXPECT_THAT(lines(csv(text, options)), ElementsAre(says("row 2", "?header=")));
  options.emplace_back("header", "time,pm25,,temperature");
  for (const std::string& file : {text, rows}) {
    EXPECT_THAT(lines(csv(file, options)), ElementsAre("a 2026-03-02T08:00:10Z @48.1,-1.6 pm25=8.4 temperature=6.5"));
  }
}

TEST(CsvReadings, LongFormHasOneValueInEachRow) {
  EXPECT_THAT(
      lines(csv(
          "Site,Code,Param,Date (LST),Time (LST),Date (UTC),Time (UTC),Value,Unit\n"
          "Mill Road,44,PM2.5,3/1/2026,22:00,3/2/2026,3:00,9,UG\n"
          "Mill Road,44,NO2,3/1/2026,22:00,3/2/2026,3:00,14,PPB\n"
          "Mill Road,44,O3,3/1/2026,22:00,3/2/2026,3:00,50,PPB\n",
          {{"column", "sensor=Site"}, {"dates", "mdy"}, {"column", "no2=NO2"}, {"skip", "O3"}, {"zone", "-05:00"}})),
      ElementsAre("Mill Road 2026-03-02T03:00:00Z pm25=9", "Mill Road 2026-03-02T03:00:00Z no2=14",
                  "Mill Road 2026-03-02T03:00:00Z"));
  EXPECT_THAT(lines(csv("sensor,time,kind,amount\na,1772438410,co,3\n",
                        {{"column", "parameter=kind"}, {"column", "value=amount"}})),
              ElementsAre("a 2026-03-02T08:00:10Z co=3"));
}

TEST(CsvReadings, WrongOptionsAreRefusedByName) {
  for (const auto& [name, value] :
       Parameters{{"zoen", "UTC"}, {"zone", "Paris"}, {"dates", "us"}, {"position", "91,0"}, {"column", "x"}}) {
    EXPECT_THAT(failure_of(parse_csv_options(Parameters{{name, value}})), HasSubstr(name));
  }
}

TEST(CsvReadings, ThreadsChangeNothing) {
  for (const char* note : {"fine", "\"x\ny,1772438410,1,\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\nz\""}) {
    Random random(5);
    std::string text = "sensor,time,pm25,note,padding\n";
    for (int row = 0; text.size() < (5 << 20); ++row) {
      text += fmt::format("s{},{},{},{},{:>200}\n", row / 900 + random.below(3),
                          random.chance(0.002) ? 5 : 1'772'438'410 + row, random.below(99), note, "");
    }
    DecodeOptions options = campaign();
    const DecodeResult alone = decode_csv(text, options);
    options.threads = 3;
    const DecodeResult together = decode_csv(text, options);
    ASSERT_GT(alone->rejected(), 5);
    EXPECT_EQ(lines(together), lines(alone));
    EXPECT_EQ(together->rejected_at, alone->rejected_at);
    EXPECT_EQ(together->notes, alone->notes);
  }
}

TEST(AnyReadings, DamageNeverBreaksTheBatch) {
  const std::string samples[] = {
      "Sensor;Date;Time;lat;lon;pm25\n\"a\";13/03/2026;8:00Z;1,5;2;3\nb;14/03/2026;9:00Z;;;4\n",
      "m,sensor=a\\ b v=1i,s=\"x\" 1772438410000000000\nm,sensor=c lat=1,lon=2\n",
      "{\"sensor\":\"a\",\"time\":1772438410,\"v\":1}\n{\"sensor\":\"b\",\"time\":1772438410}"};
  Random random(6);
  for (int draw = 0; draw < 30'000; ++draw) {
    std::string body = samples[draw % 3];
    for (std::size_t edits = random.below(4); edits > 0; --edits) {
      const char c = random.chance(0.5) ? body[random.below(body.size())] : static_cast<char>(random.bits());
      body.replace(random.below(body.size()), random.below(4), random.below(2), c);
    }
    const DecodeResult result =
        draw % 3 == 1 ? decode_line_protocol(body, campaign()) : decode_readings(body, campaign());
    if (!result) continue;
    ASSERT_EQ(result->batch.sensor.size(), result->accepted()) << body;
    ASSERT_EQ(result->errors.size(), result->rejected()) << body;
    for (const Column& column : result->batch.rows.columns) ASSERT_EQ(column.values.size(), result->accepted()) << body;
  }
}

}  // namespace
}  // namespace crowdcal
