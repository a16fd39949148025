#include "db/schema.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

namespace culprit::db {

const std::map<std::string_view, std::string_view>& migration_files();

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t own_application_id = 0x43554C50;  // "CULP"

std::size_t version_of(const Connection& database) {
  return static_cast<std::size_t>(database.integer("PRAGMA user_version"));
}

void refuse_if_foreign(const Connection& database, const fs::path& file, std::size_t newest) {
  Statement header = database.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
      "FROM pragma_application_id, pragma_user_version");
  std::int64_t application = 0;
  std::size_t version = 0;
  std::size_t tables = 0;
  header.step();
  header.read(application, version, tables);
  const bool blank = application == 0 && version == 0 && tables == 0;
  if (!blank && application != own_application_id) {
    throw Unusable(fmt::format(
        "{} is another program's database, and was left untouched. Move it, or use --state-dir",
        file.string()));
  }
  if (version > newest) {
    throw Unusable(fmt::format(
        "{} is from a newer culprit (format {}; this one reads up to {}), and was left untouched. "
        "Upgrade culprit, or use --state-dir",
        file.string(), version, newest));
  }
}

void refuse_if_damaged(const Connection& database, const fs::path& file) {
  const std::string verdict = database.first<std::string>("PRAGMA quick_check(1)").value_or("");
  if (verdict != "ok") {
    throw Unusable(fmt::format(
        "{} is damaged, and was left untouched. Restore it from a backup, try sqlite3's .recover "
        "on a copy, or start afresh with --state-dir. SQLite says: {}",
        file.string(), verdict));
  }
}

/// Before foreign keys are enforced, so that a step can rebuild a table.
void migrate(const Connection& database, const std::vector<std::string_view>& steps,
             const Completion& complete) {
  Transaction transaction(database);
  // Read again under the write lock: another process may have been faster.
  const std::size_t found = version_of(database);
  for (std::size_t version = found; version < steps.size(); ++version) {
    database.execute(std::string(steps[version]));
  }
  if (complete && found > 0) {
    complete(database, found);
  }
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                               own_application_id, steps.size()));
  transaction.commit();
}

Connection open_to_read(const fs::path& file) {
  const auto has = [&](const char* side_file) { return fs::exists(file.string() + side_file); };
  // Only a writer can undo a hot journal, which a crash while the file was being created leaves.
  if (has("-journal")) {
    return {file, Connection::Mode::ReadWrite};
  }
  // A reader needs the log's side files. If it may not make them and they are absent, nobody
  // writes.
  const bool may_make = ::access(fs::absolute(file).parent_path().c_str(), W_OK) == 0 &&
                        ::access(file.c_str(), W_OK) == 0;
  return {file, has("-wal") || may_make ? Connection::Mode::ReadOnly : Connection::Mode::Immutable};
}

}  // namespace

std::vector<std::string_view> migrations() {
  std::vector<std::string_view> steps;
  for (const auto& [name, sql] : migration_files()) {
    steps.push_back(sql);
  }
  return steps;
}

Connection open_database(const fs::path& file, Access access,
                         const std::vector<std::string_view>& steps, const Completion& complete) {
  // Checked by a reader, since a writer changes the file when it closes.
  if (fs::exists(file) || access == Access::Read) {
    Connection reader = open_to_read(file);
    refuse_if_foreign(reader, file, steps.size());
    if (access == Access::Read) {
      if (version_of(reader) < steps.size()) {
        reader = reader.copy();
        migrate(reader, steps, complete);
      }
      return reader;
    }
    refuse_if_damaged(reader, file);
  }
  Connection database(file, Connection::Mode::ReadWrite);
  // Each transaction goes on into the file at once, so that a copy of that alone lacks nothing.
  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 1");
  if (const std::size_t version = version_of(database); version < steps.size()) {
    if (version > 0) {
      const std::string backup = fmt::format("{}.v{}", fs::absolute(file).string(), version);
      fs::remove(backup);
      database.change("VACUUM INTO ?", backup);
    }
    migrate(database, steps, complete);
    // What a migration took out must not stay behind in free pages.
    database.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  }
  database.execute("PRAGMA foreign_keys = ON");
  return database;
}

}  // namespace culprit::db
