#include "proto/csv/table.hpp"

#include "core/support/random.hpp"
#include "proto/csv/field.hpp"
#include "tests/proto/decoding.hpp"

namespace crowdcal {
namespace {

TEST(CsvTable, FindsItsHeaderUnderTitlesAndCountsLines) {
  const auto table =
      open_csv("\uFEFFClaps, hall B, May\r\nEvent:;all\r\n\r\n EVENT ;Time\r\n;\r\n\"a\r\nb\";1,5\r\nc;2\r\n",
               {"event", "time"});
  ASSERT_TRUE(table);
  EXPECT_EQ(table->find({"clock", "time"}), 1);
  EXPECT_EQ(table->decimal_marks()[1], DecimalMark::kComma);
  CsvRows rows = table->rows();
  ASSERT_TRUE(rows.next());
  EXPECT_THAT(rows.fields(), ElementsAre("a\r\nb", "1,5"));
  EXPECT_EQ(rows.line(), 6);
  ASSERT_TRUE(rows.next());
  EXPECT_EQ(rows.line(), 8);
  EXPECT_FALSE(rows.next());
  EXPECT_FALSE(rows.fault());
}

TEST(CsvTable, SaysWhatItWasGivenInstead) {
  using std::string_view_literals::operator""sv;
  EXPECT_THAT(failure_of(open_csv("\xff\xfes\0e\0"sv, {"sensor"})), HasSubstr("UTF-16"));
  EXPECT_THAT(failure_of(open_csv("PK\x03\x04....", {"sensor"})), HasSubstr("workbook"));
  EXPECT_THAT(failure_of(open_csv(" \n\n", {"sensor"})), HasSubstr("no header"));
  EXPECT_THAT(failure_of(open_csv(std::string(100'000, ','), {"sensor"})), HasSubstr("more than 16384 columns"));
}

TEST(CsvField, NoTextBecomesAFormulaAndEveryTextComesBack) {
  Random random(3);
  for (int draw = 0; draw < 5000; ++draw) {
    std::string text;
    for (std::size_t left = 1 + random.below(5); left > 0; --left) text += "=+-@'\",;a1"[random.below(10)];
    std::string row;
    append_csv_text(row, text);
    ASSERT_EQ(std::string_view("=+-@").find(row[row[0] == '"' ? 1 : 0]), std::string_view::npos) << row;
    row += ",end";
    CsvRows rows(row, ',');
    ASSERT_TRUE(rows.next());
    ASSERT_THAT(rows.fields(), ElementsAre(text, "end")) << row;
  }
}

}  // namespace
}  // namespace crowdcal
