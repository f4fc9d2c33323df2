#include "server/store/sqlite.hpp"

#include <sqlite3.h>

#include <utility>

#include "server/store/page_scrub.hpp"

namespace crowdcal {
namespace {

constexpr int kBusyTimeoutMs = 5000;

void check_on(sqlite3* handle, int code) {
  if (code == SQLITE_FULL || code == SQLITE_IOERR) throw DiskError(sqlite3_errmsg(handle));
  if (code != SQLITE_OK) throw StoreError(sqlite3_errmsg(handle));
}

// SQLite takes a null pointer for a null value, even with a length of 0.
const char* never_null(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

Query::Query(Query&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)) {}

Query::~Query() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Query::step() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) check(code);
  return code == SQLITE_ROW;
}

bool Query::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
std::int64_t Query::integer(int column) const { return sqlite3_column_int64(statement_, column); }
double Query::real(int column) const { return sqlite3_column_double(statement_, column); }

std::optional<std::int64_t> Query::optional_integer(int column) const {
  return is_null(column) ? std::nullopt : std::optional(integer(column));
}

std::string_view Query::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Query::bind_integer(int index, std::int64_t value) { check(sqlite3_bind_int64(statement_, index, value)); }
void Query::bind(int index, double value) { check(sqlite3_bind_double(statement_, index, value)); }

void Query::bind(int index, std::string_view text) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant.
  check(sqlite3_bind_text64(statement_, index, never_null(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Query::bind(int index, Blob blob) {
  check(sqlite3_bind_blob64(statement_, index, never_null(blob.bytes), blob.bytes.size(), SQLITE_STATIC));
}

void Query::check(int code) const { check_on(sqlite3_db_handle(statement_), code); }

void Database::Release::operator()(sqlite3* handle) const { sqlite3_close(handle); }
void Database::Release::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(const std::filesystem::path& file, Mode mode) {
  const int access = mode == Mode::kWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file.c_str(), &handle, access | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check_on(handle, code);
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
  if (mode == Mode::kWrite) scrub_written_pages(handle);
}

void Database::execute_script(const std::string& sql) {
  check_on(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::last_id() const { return sqlite3_last_insert_rowid(handle_.get()); }
std::int64_t Database::total_changes() const { return sqlite3_total_changes64(handle_.get()); }
std::int64_t Database::changes() const { return sqlite3_changes(handle_.get()); }

void Database::roll_back() noexcept {
  // After a commit, and after some errors, no transaction is left.
  if (sqlite3_get_autocommit(handle_.get()) == 0) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

bool Database::checkpoint(int wait_ms) noexcept {
  sqlite3_busy_timeout(handle_.get(), wait_ms);
  const int code = sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(handle_.get(), kBusyTimeoutMs);
  sqlite3_db_release_memory(handle_.get());  // Cached pages are not scrubbed, and would go into the log again.
  return code == SQLITE_OK;
}

sqlite3_stmt* Database::prepared(const char* sql) {
  auto& slot = statements_[sql];
  if (!slot) {
    sqlite3_stmt* statement = nullptr;
    check_on(handle_.get(), sqlite3_prepare_v3(handle_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    slot.reset(statement);
  }
  return slot.get();
}

}  // namespace crowdcal
