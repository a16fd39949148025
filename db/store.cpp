#include "db/store.h"

#include <fmt/format.h>

#include <algorithm>

#include "db/schema.h"

namespace culprit::db {
namespace {

constexpr auto attempt_columns =
    "commit_id, artifact, outcome, reason, host, started_at, seconds, time_limit, warnings";
constexpr auto run_columns = "slot, conditions, real, user, sys, stdout, stderr";

Id flag(bool value) { return value ? 1 : 0; }

Statement& bind_attempt(Statement& insert, const Attempt& attempt) {
  return insert.bind(attempt.probe_id, attempt.key, attempt.commit, attempt.artifact,
                     attempt.outcome, attempt.reason, attempt.host, attempt.started_at,
                     attempt.seconds, attempt.time_limit, attempt.warnings);
}

Attempt read_attempt(Statement& row) {
  return {.id = row.integer(),
          .probe_id = row.integer(),
          .key = row.text(),
          .commit = row.text(),
          .artifact = row.text(),
          .outcome = row.text(),
          .reason = row.text(),
          .host = row.text(),
          .started_at = row.integer(),
          .seconds = row.real(),
          .time_limit = row.real(),
          .warnings = row.text()};
}

RunRow read_run(Statement& row) {
  return {.attempt = read_attempt(row),
          .slot = row.integer(),
          .conditions = row.text(),
          .real = row.optional_real(),
          .user = row.optional_real(),
          .sys = row.optional_real(),
          .out = row.text(),
          .err = row.text()};
}

std::string select_runs(std::string_view condition) {
  return fmt::format("SELECT id, probe_id, series, {}, {} FROM runs WHERE {} ORDER BY id",
                     attempt_columns, run_columns, condition);
}

template <typename Read>
auto all_rows(Statement rows, Read read) {
  std::vector<std::invoke_result_t<Read, Statement&>> all;
  while (rows.step()) {
    all.push_back(read(rows));
  }
  return all;
}

/// Runs an INSERT ... RETURNING id to its end, which is where a failure to commit shows.
std::optional<Id> returned_id(Statement& insert) {
  std::optional<Id> id;
  while (insert.step()) {
    id = insert.integer();
  }
  return id;
}

}  // namespace

Store::Store(const std::filesystem::path& file) : database_(open_database(file)) {}

std::string Store::id() const {
  Statement row = database_.query("SELECT id FROM store");
  return row.step() ? row.text() : "";
}

void Store::add_recipe(const std::string& id, const std::string& facts) const {
  database_.change("INSERT OR IGNORE INTO recipes VALUES (?, ?)", id, facts);
}

void Store::add_series(const std::string& id, const std::string& facts) const {
  database_.change("INSERT OR IGNORE INTO series VALUES (?, ?)", id, facts);
}

std::optional<std::string> Store::facts_of(const std::string& key) const {
  Statement row = database_.query(
      "SELECT facts FROM series WHERE id = ?1 UNION SELECT facts FROM recipes WHERE id = ?1", key);
  return row.step() ? std::optional(row.text()) : std::nullopt;
}

Id Store::take_up_search(const SearchRow& search) const {
  Statement upsert = database_.query(
      "INSERT INTO searches (kind, identity, details, config, recency) "
      "VALUES (?, ?, ?, ?, (SELECT coalesce(max(recency), 0) + 1 FROM searches)) "
      "ON CONFLICT DO UPDATE SET details = excluded.details, config = excluded.config, "
      "recency = excluded.recency RETURNING id",
      search.kind, search.identity, search.details, search.config);
  return returned_id(upsert).value();
}

void Store::set_finished(Id search, bool finished) const {
  database_.change("UPDATE searches SET finished = ?2 WHERE id = ?1 AND finished != ?2", search,
                   flag(finished));
}

std::optional<SearchRow> Store::latest_search(const std::vector<std::string>& kinds) const {
  Statement row = database_.query(
      "SELECT id, kind, identity, details, config, finished FROM searches ORDER BY recency DESC");
  while (row.step()) {
    SearchRow search{.id = row.integer(),
                     .kind = row.text(),
                     .identity = row.text(),
                     .details = row.text(),
                     .config = row.text(),
                     .finished = row.integer() != 0};
    if (std::ranges::find(kinds, search.kind) != kinds.end()) {
      return search;
    }
  }
  return std::nullopt;
}

void Store::set_key(Id search, const std::string& role, const std::string& key) const {
  database_.change("INSERT OR REPLACE INTO search_keys VALUES (?, ?, ?)", search, role, key);
}

std::map<std::string, std::string> Store::keys_of(Id search) const {
  const auto pairs =
      all_rows(database_.query("SELECT role, key FROM search_keys WHERE search_id = ?", search),
               [](Statement& row) { return std::pair{row.text(), row.text()}; });
  return {pairs.begin(), pairs.end()};
}

Totals Store::totals_of(Id search) const {
  Statement row = database_.query(
      "SELECT total(built), total(1 - built), total(seconds) FROM probes JOIN ("
      "  SELECT probe_id, 1 AS built, seconds FROM builds"
      "  UNION ALL SELECT probe_id, 0, seconds FROM runs"
      ") ON probe_id = probes.id WHERE search_id = ?",
      search);
  row.step();
  return {.builds = row.integer(), .runs = row.integer(), .seconds = row.real()};
}

Id Store::add_probe(Id search, const std::string& request) const {
  database_.change("INSERT INTO probes (search_id, request) VALUES (?, ?)", search, request);
  return database_.last_id();
}

void Store::close_probe(Id probe) const {
  database_.change("UPDATE probes SET pending = 0 WHERE id = ?", probe);
}

std::vector<ProbeRow> Store::pending_probes() const {
  return all_rows(
      database_.query(
          "SELECT id, search_id, request, created_at FROM probes WHERE pending ORDER BY id"),
      [](Statement& row) {
        return ProbeRow{.id = row.integer(),
                        .search_id = row.integer(),
                        .request = row.text(),
                        .created_at = row.integer()};
      });
}

std::set<Id> Store::probes_of(Id search) const {
  const auto ids = all_rows(database_.query("SELECT id FROM probes WHERE search_id = ?", search),
                            [](Statement& row) { return row.integer(); });
  return {ids.begin(), ids.end()};
}

Id Store::last_probe() const { return database_.integer("SELECT max(id) FROM probes"); }

std::optional<Id> Store::add_build(const BuildRow& build) const {
  Statement insert = database_.query(
      fmt::format("INSERT INTO builds (probe_id, recipe, {}, clean) "
                  "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
                  attempt_columns));
  return returned_id(bind_attempt(insert, build.attempt).bind(flag(build.clean)));
}

std::optional<Id> Store::add_run(const RunRow& run) const {
  Statement insert =
      database_.query(fmt::format("INSERT INTO runs (probe_id, series, {}, {}) "
                                  "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                                  "ON CONFLICT DO NOTHING RETURNING id",
                                  attempt_columns, run_columns));
  return returned_id(bind_attempt(insert, run.attempt)
                         .bind(run.slot, run.conditions, run.real, run.user, run.sys, Blob{run.out},
                               Blob{run.err}));
}

void Store::set_readings(Id run, const std::vector<ReadingRow>& readings) const {
  for (const ReadingRow& reading : readings) {
    if (reading.value) {
      database_.change(
          "INSERT INTO readings VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE "
          "SET value = ?3, unit = ?4 WHERE value != ?3 OR unit != ?4",
          run, reading.metric, *reading.value, reading.unit);
    } else {
      database_.change("DELETE FROM readings WHERE run_id = ? AND metric = ?", run, reading.metric);
    }
  }
}

void Store::add_build_inputs(const std::string& recipe,
                             const std::vector<std::string>& paths) const {
  Transaction transaction(database_);
  Statement insert = database_.query("INSERT OR IGNORE INTO build_inputs VALUES (?, ?)");
  for (const std::string& path : paths) {
    insert.bind(recipe, path).step();
  }
  transaction.commit();
}

std::vector<std::string> Store::build_inputs(const std::string& recipe) const {
  return all_rows(database_.query("SELECT path FROM build_inputs WHERE recipe = ?", recipe),
                  [](Statement& row) { return row.text(); });
}

std::vector<BuildRow> Store::builds(Id after) const {
  const std::string select =
      fmt::format("SELECT id, probe_id, recipe, {}, clean FROM builds WHERE id > ? ORDER BY id",
                  attempt_columns);
  return all_rows(database_.query(select, after), [](Statement& row) {
    return BuildRow{.attempt = read_attempt(row), .clean = row.integer() != 0};
  });
}

void Store::visit_runs(const std::string& series, Id after,
                       const std::function<void(const RunRow&)>& visit) const {
  Statement row = database_.query(select_runs("series = ? AND id > ?"), series, after);
  while (row.step()) {
    visit(read_run(row));
  }
}

std::vector<RunRow> Store::runs_of_commit(const std::string& commit) const {
  return all_rows(database_.query(select_runs("commit_id = ?"), commit), read_run);
}

void Store::add_overrule(const std::string& commit, bool skip, const std::string& note) const {
  database_.change(
      "INSERT INTO overrules (commit_id, verdict, note, last_probe) "
      "VALUES (?, ?, ?, (SELECT coalesce(max(id), 0) FROM probes))",
      commit, std::string_view(skip ? "skip" : "retry"), note);
}

std::vector<OverruleRow> Store::overrules(Id after) const {
  return all_rows(database_.query("SELECT id, commit_id, verdict = 'skip', last_probe "
                                  "FROM overrules WHERE id > ? ORDER BY id",
                                  after),
                  [](Statement& row) {
                    return OverruleRow{.id = row.integer(),
                                       .commit = row.text(),
                                       .skip = row.integer() != 0,
                                       .last_probe = row.integer()};
                  });
}

void Store::annotate(const std::string& topic, const std::string& subject,
                     const std::string& details) const {
  database_.change("INSERT INTO annotations (topic, subject, details) VALUES (?, ?, ?)", topic,
                   subject, details);
}

std::vector<AnnotationRow> Store::annotations(const std::string& topic) const {
  return all_rows(
      database_.query(
          "SELECT subject, details, created_at FROM annotations WHERE topic = ? ORDER BY id",
          topic),
      [](Statement& row) {
        return AnnotationRow{
            .subject = row.text(), .details = row.text(), .created_at = row.integer()};
      });
}

}  // namespace culprit::db
