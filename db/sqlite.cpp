#include "db/sqlite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

namespace culprit::db {
namespace {

constexpr int busy_milliseconds = 60'000;

[[noreturn]] void throw_for(sqlite3* database, const std::string& file) {
  const int code = sqlite3_errcode(database);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    throw Unusable(fmt::format(
        "{} is damaged, or is no database ({}), and was left untouched. Restore it from a backup, "
        "try sqlite3's .recover on a copy, or start afresh with --state-dir",
        file, sqlite3_errmsg(database)));
  }
  throw Error(fmt::format("{}: {}", file, sqlite3_errmsg(database)));
}

[[noreturn]] void throw_for(sqlite3* database) {
  throw_for(database, sqlite3_db_filename(database, "main"));
}

}  // namespace

Statement::Statement(sqlite3_stmt* handle) : handle_(handle, sqlite3_finalize) {}

void Statement::check(int status) const {
  if (status != SQLITE_OK) {
    throw_for(sqlite3_db_handle(handle_.get()));
  }
}

void Statement::bind_one(std::int64_t value) {
  check(sqlite3_bind_int64(handle_.get(), ++parameter_, value));
}

void Statement::bind_one(double value) {
  check(sqlite3_bind_double(handle_.get(), ++parameter_, value));
}

void Statement::bind_nulls(int count) {
  for (; count > 0; --count) {
    check(sqlite3_bind_null(handle_.get(), ++parameter_));
  }
}

void Statement::bind_one(std::string_view value) {
  // SQLite would bind a null pointer as NULL.
  check(sqlite3_bind_text64(handle_.get(), ++parameter_, value.empty() ? "" : value.data(),
                            value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::step() {
  column_ = 0;
  if (sqlite3_step(handle_.get()) == SQLITE_ROW) {
    return true;
  }
  parameter_ = 0;
  check(sqlite3_reset(handle_.get()));
  return false;
}

std::int64_t Statement::integer() { return sqlite3_column_int64(handle_.get(), column_++); }

void Statement::read_one(double& value) { value = sqlite3_column_double(handle_.get(), column_++); }

bool Statement::skip_nulls(int count) {
  const bool null = sqlite3_column_type(handle_.get(), column_) == SQLITE_NULL;
  column_ += null ? count : 0;
  return null;
}

std::string Statement::text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column_));
  const auto size = static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column_++));
  return size == 0 ? std::string() : std::string(bytes, size);
}

Connection::Connection(const std::filesystem::path& file, Mode mode)
    : handle_(nullptr, sqlite3_close_v2) {
  const int flags =
      mode == Mode::ReadWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  const std::vector<unsigned char> bytes(file.native().begin(), file.native().end());
  const std::string uri =
      fmt::format("file:%{:02x}?immutable={:d}", fmt::join(bytes, "%"), mode == Mode::Immutable);
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(uri.c_str(), &opened, flags | SQLITE_OPEN_URI, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) {
    throw_for(opened, file);
  }
  sqlite3_busy_timeout(opened, busy_milliseconds);
}

Connection Connection::copy() const {
  Connection target(":memory:", Mode::ReadWrite);
  sqlite3_backup* backup = sqlite3_backup_init(target.handle_.get(), "main", handle_.get(), "main");
  sqlite3_backup_step(backup, -1);
  if (sqlite3_backup_finish(backup) != SQLITE_OK) {
    throw_for(target.handle_.get(), sqlite3_db_filename(handle_.get(), "main"));
  }
  return target;
}

void Connection::execute(const std::string& sql) const {
  if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw_for(handle_.get());
  }
}

Statement Connection::prepare(std::string_view sql) const {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &prepared,
                         nullptr) != SQLITE_OK) {
    throw_for(handle_.get());
  }
  return Statement(prepared);
}

Transaction::Transaction(const Connection& connection)
    : connection_(connection), open_(sqlite3_get_autocommit(connection.handle_.get()) != 0) {
  if (open_) {
    connection_.execute("BEGIN IMMEDIATE");
  }
}

Transaction::~Transaction() {
  if (open_) {
    sqlite3_exec(connection_.handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Transaction::commit() {
  if (open_) {
    connection_.execute("COMMIT");
    open_ = false;
  }
}

}  // namespace culprit::db
