#pragma once

struct sqlite3;

namespace crowdcal {

// When SQLite moves a row to another page, it may leave a copy in the old page's unused middle, where `secure_delete`
// never finds it. After this call, the connection blanks that part of each page that it writes to the database file.
// It also limits the database to 128 GiB, up to which a page's first byte tells its kind.
void scrub_written_pages(sqlite3* handle);

}  // namespace crowdcal
