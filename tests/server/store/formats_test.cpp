// These fail when the schema or a stored format changes. docs/storage.md says what to do then.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zstd.h>

#include "proto/api/publication.hpp"
#include "proto/dictionary.hpp"
#include "proto/settings.hpp"
#include "server/store/block_codec.hpp"
#include "server/store/bytes.hpp"
#include "server/store/calibration_codec.hpp"
#include "server/store/schema.hpp"
#include "server/store/store.hpp"
#include "server/store/upload_codec.hpp"
#include "tests/server/support/scratch.hpp"

namespace crowdcal {
namespace {

class Formats : public testing::Test {
 protected:
  Database fixture(std::size_t version = migrations().size()) const {
    const std::filesystem::path copy = folder.path() / std::to_string(version);
    std::filesystem::copy_file(fmt::format("{}/tests/fixtures/schema-{}/crowdcal.db", CROWDCAL_SOURCE_DIR, version),
                               copy);
    return {copy, Database::Mode::kWrite};
  }

  ScratchFolder folder;
};

std::vector<std::string> texts_from(Database& db, const char* sql) {
  std::vector<std::string> texts;
  for (Query row = db.query(sql); row.step();) texts.push_back(row.text(0));
  EXPECT_FALSE(texts.empty()) << sql;
  return texts;
}

// Another release of zstd may compress the same bytes differently.
std::string uncompressed(std::string_view block) {
  const std::string_view frame = unseal(block).substr(1);
  std::string packed(1 << 20, '\0');
  packed.resize(ZSTD_decompress(packed.data(), packed.size(), frame.data(), frame.size()));
  return block[0] + packed;
}

TEST_F(Formats, EverySchemaHasAFixtureAndNoStepHasBeenEditedSince) {
  const char* sql = "SELECT sql FROM sqlite_schema ORDER BY name";
  for (std::size_t version = 1; version <= migrations().size(); ++version) {
    Database kept = fixture(version);
    EXPECT_EQ(schema_version(kept, version), version);
    Database made(folder.path() / fmt::format("new-{}", version), Database::Mode::kWrite);
    migrate(made, migrations().first(version));
    EXPECT_EQ(texts_from(made, sql), texts_from(kept, sql));
  }
}

TEST_F(Formats, ThisVersionWritesWhatItsFixtureHolds) {
  Database db = fixture();
  for (const std::string& bytes : texts_from(db, "SELECT data FROM block")) {
    EXPECT_EQ(uncompressed(encode_block(decode_block(bytes))), uncompressed(bytes));
  }
  for (const std::string& bytes : texts_from(db, "SELECT data FROM upload")) {
    EXPECT_EQ(encode_upload(decode_upload(bytes)), bytes);
  }
  for (const std::string& bytes : texts_from(db, "SELECT data FROM calibration")) {
    EXPECT_EQ(encode_calibration(decode_calibration(bytes)), bytes);
  }
  for (const std::string& text : texts_from(db, "SELECT settings FROM campaign")) {
    EXPECT_EQ(encode_settings(stored_settings(text)), text);
  }
  for (const std::string& text : texts_from(db, "SELECT rules FROM publication")) {
    EXPECT_EQ(encode_public_rules(*decode_public_rules(text)), text);
  }
  for (const std::string& text : texts_from(db, "SELECT csv FROM dictionary")) {
    EXPECT_EQ(encode_dictionary(*decode_dictionary(text)), text);
  }
}

}  // namespace
}  // namespace crowdcal
