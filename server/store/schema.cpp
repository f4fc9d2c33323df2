#include "server/store/schema.hpp"

#include <fmt/format.h>

#include <array>

namespace crowdcal {
namespace {

constexpr std::int64_t kApplicationId = 0x4343414c;  // "CCAL"

constexpr std::string_view kVersion1 = R"sql(
CREATE TABLE campaign (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,
  name          TEXT NOT NULL UNIQUE,
  settings      TEXT NOT NULL,
  created_ms    INTEGER NOT NULL,
  edits         INTEGER NOT NULL DEFAULT 0,  -- Changes to anything but readings that a run depends on.
  merged_upload INTEGER NOT NULL DEFAULT 0,  -- The last upload that a merge has dealt with.
  erasures      INTEGER NOT NULL DEFAULT 0,
  retention_days    INTEGER,
  expired_before_ms INTEGER  -- Retention has deleted readings up to here.
) STRICT;

CREATE TABLE dictionary (
  campaign_id INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  quantity    TEXT NOT NULL,
  csv         TEXT NOT NULL,
  PRIMARY KEY (campaign_id, quantity)
) STRICT;

CREATE TABLE sensor (
  id              INTEGER PRIMARY KEY AUTOINCREMENT,
  campaign_id     INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  name            TEXT NOT NULL,
  origin          TEXT NOT NULL,
  role            TEXT NOT NULL DEFAULT 'sensor',
  role_quantities TEXT NOT NULL DEFAULT '',  -- One a line.
  averaging_ms    INTEGER NOT NULL DEFAULT 0,
  stamp           TEXT NOT NULL DEFAULT 'start',
  UNIQUE (campaign_id, name)
) STRICT;

CREATE TABLE value_name (
  sensor_id     INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  name          TEXT NOT NULL,
  from_operator INTEGER NOT NULL,  -- Or else from the sensor's own token.
  PRIMARY KEY (sensor_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE sensor_fact (
  sensor_id    INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  from_ms      INTEGER NOT NULL,
  lat          REAL,
  lon          REAL,
  model        TEXT NOT NULL,
  new_hardware INTEGER NOT NULL,
  PRIMARY KEY (sensor_id, from_ms)
) STRICT, WITHOUT ROWID;

CREATE TABLE activity (
  sensor_id         INTEGER PRIMARY KEY REFERENCES sensor ON DELETE CASCADE,
  last_contact_ms   INTEGER NOT NULL,
  newest_reading_ms INTEGER NOT NULL,
  accepted          INTEGER NOT NULL,
  rejected          INTEGER NOT NULL,
  without_fix       INTEGER NOT NULL,
  rejection_ms      INTEGER NOT NULL,
  rejection_field   TEXT NOT NULL,
  rejection_message TEXT NOT NULL,
  use_day           INTEGER NOT NULL,  -- On which its own token sent so many rows and asked for so many erasures.
  rows_sent         INTEGER NOT NULL,
  erasures          INTEGER NOT NULL
) STRICT;

CREATE TABLE token (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  campaign_id INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  sensor_id   INTEGER REFERENCES sensor ON DELETE CASCADE,
  hash        BLOB NOT NULL,
  kind        TEXT NOT NULL,
  label       TEXT NOT NULL,
  grants      TEXT NOT NULL,  -- The references that a gateway may write, one a line.
  uses_left   INTEGER,
  created_ms  INTEGER NOT NULL,
  expires_ms  INTEGER NOT NULL
) STRICT;
CREATE INDEX token_by_campaign ON token (campaign_id);
CREATE INDEX token_by_sensor ON token (sensor_id);

-- Ids give the order of arrival, so they must not start again when a merge empties the table.
CREATE TABLE upload (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  campaign_id INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  data        BLOB NOT NULL
) STRICT;
CREATE INDEX upload_by_campaign ON upload (campaign_id);

-- Among the blocks of one sensor and day, a higher id holds later uploads.
CREATE TABLE block (
  id          INTEGER PRIMARY KEY,
  campaign_id INTEGER NOT NULL,
  sensor_id   INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  day         INTEGER NOT NULL,
  readings    INTEGER NOT NULL,
  data        BLOB NOT NULL
) STRICT;
CREATE INDEX block_by_day ON block (campaign_id, day);
CREATE INDEX block_by_sensor ON block (sensor_id, day);
CREATE INDEX large_block ON block (campaign_id, readings) WHERE readings >= 1000;

-- Readings in these spans are refused. The empty name stands for every sensor.
CREATE TABLE erased_span (
  campaign_id INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  sensor      TEXT NOT NULL,
  from_ms     INTEGER NOT NULL,
  to_ms       INTEGER NOT NULL,
  PRIMARY KEY (campaign_id, sensor, from_ms, to_ms)
) STRICT, WITHOUT ROWID;

CREATE TABLE run (
  id           INTEGER PRIMARY KEY,
  campaign_id  INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  number       INTEGER NOT NULL,
  state        TEXT NOT NULL,
  scheduled    INTEGER NOT NULL,
  requested_ms INTEGER NOT NULL,
  started_ms   INTEGER,
  finished_ms  INTEGER,
  error        TEXT NOT NULL DEFAULT '',
  pinned       INTEGER NOT NULL DEFAULT 0,
  kept         INTEGER NOT NULL DEFAULT 1,
  revision     INTEGER,  -- The campaign's edits plus its last upload's id, as the run found them.
  settings     TEXT,
  UNIQUE (campaign_id, number)
) STRICT;

CREATE TABLE outcome (
  id        INTEGER PRIMARY KEY,
  run_id    INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  quantity  TEXT NOT NULL,
  succeeded INTEGER NOT NULL,
  report    TEXT NOT NULL,
  UNIQUE (run_id, quantity)
) STRICT;

-- `data` is the whole calibration. The columns before it are there for people who query the file.
CREATE TABLE calibration (
  outcome_id INTEGER NOT NULL REFERENCES outcome ON DELETE CASCADE,
  sensor_id  INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  status     TEXT NOT NULL,
  offset     REAL,
  gain       REAL,
  data       BLOB NOT NULL
) STRICT;
CREATE INDEX calibration_by_outcome ON calibration (outcome_id);
CREATE INDEX calibration_by_sensor ON calibration (sensor_id);

CREATE TABLE arrival (
  sensor_id INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  event     TEXT NOT NULL,
  time_ns   INTEGER NOT NULL,
  PRIMARY KEY (sensor_id, event)
) STRICT, WITHOUT ROWID;

CREATE TABLE erased_arrival (
  sensor_id INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  event     TEXT NOT NULL,
  PRIMARY KEY (sensor_id, event)
) STRICT, WITHOUT ROWID;

CREATE TABLE geometry (
  run_id  INTEGER PRIMARY KEY REFERENCES run ON DELETE CASCADE,
  summary TEXT NOT NULL
) STRICT;

CREATE TABLE placement (
  run_id    INTEGER NOT NULL REFERENCES geometry ON DELETE CASCADE,
  sensor_id INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  record    TEXT NOT NULL,
  PRIMARY KEY (run_id, sensor_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX placement_by_sensor ON placement (sensor_id);

CREATE TABLE publication (
  campaign_id INTEGER PRIMARY KEY REFERENCES campaign ON DELETE CASCADE,
  rules       TEXT,          -- Null while the public feed is off.
  secret      TEXT NOT NULL  -- Decides where each sensor's hidden zones are centred.
) STRICT;

CREATE TABLE shown_alone (
  sensor_id INTEGER PRIMARY KEY REFERENCES sensor ON DELETE CASCADE
) STRICT;

-- A day that is listed here is never published again, whatever becomes of its cells.
CREATE TABLE public_day (
  campaign_id  INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  quantity     TEXT NOT NULL,
  day          INTEGER NOT NULL,
  run          INTEGER NOT NULL,  -- The number of the one that calibrated it.
  published_ms INTEGER NOT NULL,
  PRIMARY KEY (campaign_id, quantity, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE public_cell (
  id          INTEGER PRIMARY KEY,
  campaign_id INTEGER NOT NULL REFERENCES campaign ON DELETE CASCADE,
  quantity    TEXT NOT NULL,
  from_ms     INTEGER NOT NULL,
  to_ms       INTEGER NOT NULL,
  south       REAL NOT NULL,
  west        REAL NOT NULL,
  north       REAL NOT NULL,
  east        REAL NOT NULL,
  value       REAL NOT NULL,
  sd          REAL NOT NULL,
  status      TEXT NOT NULL,
  alone       INTEGER NOT NULL
) STRICT;
CREATE INDEX public_cell_by_time ON public_cell (campaign_id, quantity, from_ms);

-- Who had a part in each public cell, so that an erasure can withdraw it.
CREATE TABLE public_source (
  cell_id   INTEGER NOT NULL REFERENCES public_cell ON DELETE CASCADE,
  sensor_id INTEGER NOT NULL REFERENCES sensor ON DELETE CASCADE,
  PRIMARY KEY (cell_id, sensor_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX public_source_by_sensor ON public_source (sensor_id);
)sql";

}  // namespace

std::span<const std::string_view> migrations() {
  static constexpr std::array kSteps = {kVersion1};
  return kSteps;
}

std::size_t schema_version(Database& db, std::size_t newest) {
  const bool is_new = db.integer("SELECT count(*) FROM sqlite_schema") == 0;
  if (!is_new && db.integer("PRAGMA application_id") != kApplicationId) {
    throw StoreError("it is not a crowdcal database");
  }
  const auto found = static_cast<std::size_t>(db.integer("PRAGMA user_version").value_or(0));
  if (found > newest) {
    throw StoreError(
        fmt::format("a newer crowdcal wrote it (schema {}; this one knows up to {}). Upgrade crowdcal", found, newest));
  }
  return found;
}

void migrate(Database& db, std::span<const std::string_view> steps) {
  const std::size_t found = schema_version(db, steps.size());
  if (found == 0) db.execute_script("PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL");
  for (std::size_t version = found; version < steps.size(); ++version) {
    Transaction transaction(db, Database::Mode::kWrite);
    db.execute_script(fmt::format("{}; PRAGMA application_id = {}; PRAGMA user_version = {}", steps[version],
                                  kApplicationId, version + 1));
    transaction.commit();
  }
}

}  // namespace crowdcal
