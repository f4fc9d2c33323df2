#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace crowdcal {

// The database could not do what was asked, and the transaction changed nothing.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The cause is a full or failing disk.
class DiskError : public StoreError {
 public:
  using StoreError::StoreError;
};

struct Blob {
  std::string_view bytes;
};

// One use of a prepared statement. The destructor resets it, which ends its read. Views last until the next step.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}
  Query(Query&& other) noexcept;
  ~Query();

  // Moves to the next row, if there is one.
  bool step();
  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::optional<std::int64_t> optional_integer(int column) const;
  double real(int column) const;
  std::string_view bytes(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }

  void bind(int index, std::integral auto value) { bind_integer(index, static_cast<std::int64_t>(value)); }
  void bind(int index, double value);  // NaN is stored as null.
  void bind(int index, std::string_view text);
  void bind(int index, Blob blob);  // Not copied.
  template <class T>
  void bind(int index, const std::optional<T>& value) {
    if (value) bind(index, *value);
  }

 private:
  void bind_integer(int index, std::int64_t value);
  void check(int code) const;

  sqlite3_stmt* statement_;
};

// A connection, for one thread at a time.
class Database {
 public:
  enum class Mode { kWrite, kRead };

  Database(const std::filesystem::path& file, Mode mode);

  // `sql` is a literal: it is prepared once and found again by its address.
  template <class... Values>
  Query query(const char* sql, const Values&... values) {
    Query query(prepared(sql));
    [[maybe_unused]] int index = 0;
    (query.bind(++index, values), ...);
    return query;
  }

  // Returns the number of rows that it changed.
  template <class... Values>
  std::int64_t execute(const char* sql, const Values&... values) {
    query(sql, values...).step();
    return changes();
  }

  // The first column of the first row; absent if there is no row or it is null.
  template <class... Values>
  std::optional<std::int64_t> integer(const char* sql, const Values&... values) {
    Query row = query(sql, values...);
    return row.step() ? row.optional_integer(0) : std::nullopt;
  }

  void execute_script(const std::string& sql);
  std::int64_t last_id() const;
  std::int64_t total_changes() const;
  void roll_back() noexcept;
  // Folds the log into the database and empties it. False if the disk failed, or readers were in the way for too long.
  bool checkpoint(int wait_ms) noexcept;

 private:
  struct Release {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepared(const char* sql);
  std::int64_t changes() const;

  std::unique_ptr<sqlite3, Release> handle_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

// Rolls back unless committed.
class Transaction {
 public:
  Transaction(Database& db, Database::Mode mode) : db_(db) {
    db_.execute(mode == Database::Mode::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
  }
  Transaction(const Transaction&) = delete;
  ~Transaction() { db_.roll_back(); }

  void commit() { db_.execute("COMMIT"); }

 private:
  Database& db_;
};

}  // namespace crowdcal
