#include "server/store/check.hpp"

#include <fmt/format.h>

#include "proto/settings.hpp"
#include "proto/text/text.hpp"
#include "proto/text/time.hpp"
#include "server/store/block_codec.hpp"
#include "server/store/bytes.hpp"
#include "server/store/calibration_codec.hpp"
#include "server/store/schema.hpp"
#include "server/store/upload_codec.hpp"

namespace crowdcal {
namespace {

// `sql` selects a batch of rows after the id given, id first. Each batch is a transaction of its own, so that a
// server's log can be reused meanwhile.
template <class Visit>
void for_each_row(Database& db, const char* sql, Visit visit) {
  for (std::int64_t last = 0, before = -1; last != before;) {
    before = last;
    for (Query row = db.query(sql, before); row.step(); last = row.integer(0)) visit(row);
  }
}

void check_structure(Database& db, Findings& findings) {
  for (Query row = db.query("PRAGMA integrity_check"); row.step();) {
    if (row.bytes(0) != "ok") findings.faults.push_back("SQLite finds: " + printable(row.bytes(0)));
  }
  for (Query row = db.query("SELECT \"table\", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2");
       row.step();) {
    findings.faults.push_back(
        fmt::format("{} rows of {} have lost their {}", row.integer(2), row.bytes(0), row.bytes(1)));
  }
}

void check_campaigns(Database& db, Findings& findings) {
  findings.sensors = db.integer("SELECT count(*) FROM sensor").value_or(0);
  for (Query row = db.query("SELECT name, settings FROM campaign"); row.step(); ++findings.campaigns) {
    if (!decode_settings(row.bytes(1)))
      findings.faults.push_back(fmt::format("campaign {}: the settings are damaged", row.bytes(0)));
  }
}

void check_blocks(Database& db, Findings& findings) {
  constexpr const char* kSql =
      "SELECT block.id, data, readings, day, campaign.name, sensor.name FROM block "
      "CROSS JOIN sensor ON sensor.id = sensor_id CROSS JOIN campaign ON campaign.id = block.campaign_id "
      "WHERE block.id > ? ORDER BY block.id LIMIT 256";
  for_each_row(db, kSql, [&](const Query& row) {
    try {
      const std::vector<std::int64_t> times = decode_block(row.bytes(1)).time_ms;
      const bool is_as_listed = !times.empty() && std::ssize(times) == row.integer(2) &&
                                day_of(times.front()) == row.integer(3) && day_of(times.back()) == row.integer(3);
      if (!is_as_listed) throw DamagedData();
      findings.rows += std::ssize(times);
    } catch (const DamagedData&) {
      findings.damaged.blocks.push_back(row.integer(0));
      findings.faults.push_back(fmt::format("campaign {}: block {} is damaged: {} readings of {} on {:.10}",
                                            row.bytes(4), row.integer(0), row.integer(2), in_quotes(row.bytes(5)),
                                            format_time(row.integer(3) * kDayMs)));
    }
  });
}

void check_uploads(Database& db, Findings& findings) {
  constexpr const char* kSql =
      "SELECT upload.id, data, name FROM upload CROSS JOIN campaign ON campaign.id = campaign_id "
      "WHERE upload.id > ? ORDER BY upload.id LIMIT 256";
  for_each_row(db, kSql, [&](const Query& row) {
    try {
      findings.rows += std::ssize(decode_upload(row.bytes(1)).rows.time_ms);
    } catch (const DamagedData&) {
      findings.damaged.uploads.push_back(row.integer(0));
      findings.faults.push_back(fmt::format("campaign {}: upload {} is damaged", row.bytes(2), row.integer(0)));
    }
  });
}

void check_calibrations(Database& db, Findings& findings) {
  constexpr const char* kSql =
      "SELECT calibration.rowid, data, campaign.name, sensor.name, number FROM calibration "
      "CROSS JOIN sensor ON sensor.id = sensor_id CROSS JOIN campaign ON campaign.id = sensor.campaign_id "
      "CROSS JOIN outcome ON outcome.id = outcome_id CROSS JOIN run ON run.id = run_id "
      "WHERE calibration.rowid > ? ORDER BY calibration.rowid LIMIT 4096";
  for_each_row(db, kSql, [&](const Query& row) {
    try {
      decode_calibration(row.bytes(1));
    } catch (const DamagedData&) {
      findings.damaged.calibrations.push_back(row.integer(0));
      findings.faults.push_back(fmt::format("campaign {}: the calibration of {} in run {} is damaged", row.bytes(2),
                                            in_quotes(row.bytes(3)), row.integer(4)));
    }
  });
}

}  // namespace

Database open_to_inspect(const std::filesystem::path& file) try {
  if (!std::filesystem::is_regular_file(file)) throw StoreError("there is no such file");
  Database db(file, Database::Mode::kRead);
  if (schema_version(db, migrations().size()) == 0) throw StoreError("it is empty");
  return db;
} catch (const StoreError& error) {
  throw StoreError(fmt::format("cannot read {}: {}", file.string(), error.what()));
}

Findings check_database(const std::filesystem::path& file) {
  Database db = open_to_inspect(file);
  Findings findings;
  for (const auto check : {check_structure, check_campaigns, check_blocks, check_uploads, check_calibrations}) {
    try {
      check(db, findings);
    } catch (const StoreError& error) {
      findings.faults.push_back(fmt::format("a table could not be read to its end: {}", error.what()));
    }
  }
  return findings;
}

}  // namespace crowdcal
