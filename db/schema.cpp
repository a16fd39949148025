#include "db/schema.h"

#include <fmt/format.h>

#include <map>

namespace culprit::db {

const std::map<std::string_view, std::string_view>& migration_files();

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t own_application_id = 0x43554C50;  // "CULP"

std::size_t version_of(const Connection& database) {
  return static_cast<std::size_t>(database.integer("PRAGMA user_version"));
}

void refuse_if_unusable(const Connection& database, const fs::path& file, std::size_t newest) {
  Statement header = database.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
      "FROM pragma_application_id, pragma_user_version");
  header.step();
  const std::int64_t application = header.integer();
  const auto version = static_cast<std::size_t>(header.integer());
  const bool blank = application == 0 && version == 0 && header.integer() == 0;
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
  Statement check = database.query("PRAGMA quick_check(1)");
  if (const std::string verdict = check.step() ? check.text() : ""; verdict != "ok") {
    throw Unusable(fmt::format(
        "{} is damaged, and was left untouched. Restore it from a backup, try sqlite3's .recover "
        "on a copy, or start afresh with --state-dir. SQLite says: {}",
        file.string(), verdict));
  }
}

void migrate(const Connection& database, const fs::path& file,
             const std::vector<std::string_view>& steps) {
  if (const std::size_t version = version_of(database); version > 0) {
    const std::string backup = fmt::format("{}.v{}", file.string(), version);
    fs::remove(backup);
    database.change("VACUUM INTO ?", backup);
  }
  Transaction transaction(database);
  // Read again under the write lock: another process may have been faster.
  for (std::size_t version = version_of(database); version < steps.size(); ++version) {
    database.execute(std::string(steps[version]));
  }
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                               own_application_id, steps.size()));
  transaction.commit();
}

}  // namespace

std::vector<std::string_view> migrations() {
  std::vector<std::string_view> steps;
  for (const auto& [name, sql] : migration_files()) {
    steps.push_back(sql);
  }
  return steps;
}

Connection open_database(const fs::path& file, const std::vector<std::string_view>& steps) {
  // A connection that may write folds the write-ahead log into the file when it closes. Only it can
  // undo a hot journal, though, which a crash while the file was being created leaves behind.
  if (fs::exists(file)) {
    const bool hot = fs::exists(file.string() + "-journal");
    const Connection reader(file, hot ? Connection::Mode::ReadWrite : Connection::Mode::ReadOnly);
    refuse_if_unusable(reader, file, steps.size());
  }
  Connection database(file, Connection::Mode::ReadWrite);
  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  if (version_of(database) < steps.size()) {
    migrate(database, file, steps);
  }
  return database;
}

}  // namespace culprit::db
