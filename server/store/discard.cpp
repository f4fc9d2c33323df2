#include "server/store/discard.hpp"

#include "server/store/store.hpp"
#include "server/store/upload_codec.hpp"

namespace crowdcal {

Findings discard_damaged(const std::filesystem::path& data_folder) {
  open_to_inspect(database_file_in(data_folder));  // A store would make a new one in a misspelt folder.
  Store store(data_folder);
  Findings findings = check_database(store.folder().database_file());
  const DamagedRows& damaged = findings.damaged;
  if (findings.faults.size() > damaged.size()) {
    throw StoreError("only a backup can mend this database, and nothing was deleted; check lists its faults");
  }
  if (damaged.size() == 0) return findings;
  store.writer().write([&](Database& db) {
    for (const std::int64_t id : damaged.blocks) db.execute("DELETE FROM block WHERE id = ?", id);
    for (const std::int64_t id : damaged.calibrations) db.execute("DELETE FROM calibration WHERE rowid = ?", id);
    // Emptied, since a campaign's revision counts on the id of its last upload.
    for (const std::int64_t id : damaged.uploads)
      db.execute("UPDATE upload SET data = ? WHERE id = ?", Blob{encode_upload({})}, id);
    db.execute("UPDATE campaign SET edits = edits + 1");
  });
  return findings;
}

}  // namespace crowdcal
