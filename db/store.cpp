#include "db/store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace culprit::db {
namespace {

constexpr auto attempt_columns =
    "commit_id, artifact, outcome, reason, host, started_at, seconds, time_limit, warnings";
constexpr auto build_columns = "clean, cached, builder, differing_files";
constexpr auto run_columns =
    "slot, conditions, exit_status, counters, real, user, sys, stdout, stderr";

Statement& bind_attempt(Statement& insert, const Attempt& attempt) {
  return insert.bind(attempt.probe_id, attempt.key, attempt.commit, attempt.artifact,
                     name_of(attempt.outcome), attempt.reason, attempt.host, attempt.started_at,
                     attempt.seconds, attempt.time_limit, attempt.warnings);
}

Attempt read_attempt(Statement& row) {
  return {.id = row.integer(),
          .probe_id = row.integer(),
          .key = row.text(),
          .commit = row.text(),
          .artifact = row.text(),
          .outcome = outcome_named(row.text()).value(),
          .reason = row.text(),
          .host = row.text(),
          .started_at = row.integer(),
          .seconds = row.real(),
          .time_limit = row.real(),
          .warnings = row.text()};
}

Statement& bind_sample(Statement& insert, const SampleRow& sample) {
  return insert.bind(sample.real, sample.user, sample.sys, Blob{sample.out}, Blob{sample.err});
}

SampleRow read_sample(Statement& row) {
  return {row.optional_real(), row.optional_real(), row.optional_real(), row.text(), row.text()};
}

template <typename... Values>
void visit_runs_where(const Connection& database, const std::function<void(const RunRow&)>& visit,
                      std::string_view condition, const Values&... values) {
  Statement row = database.query(
      fmt::format("SELECT id, probe_id, series, {}, {} FROM runs WHERE {} ORDER BY id",
                  attempt_columns, run_columns, condition),
      values...);
  Statement earlier = database.query(
      "SELECT real, user, sys, stdout, stderr FROM earlier_samples WHERE run_id = ? ORDER BY "
      "number");
  while (row.step()) {
    RunRow run{read_attempt(row),      row.integer(), row.text(),
               row.optional_integer(), row.text(),    {}};
    for (earlier.bind(run.attempt.id); earlier.step();) {
      run.samples.push_back(read_sample(earlier));
    }
    run.samples.push_back(read_sample(row));
    visit(run);
  }
}

std::set<Id> all_ids(Statement rows) {
  const auto ids = all_rows(std::move(rows), [](Statement& row) { return row.integer(); });
  return {ids.begin(), ids.end()};
}

SearchKind search_kind_named(std::string_view name) {
  if (name == name_of(SearchKind::Run)) {
    return SearchKind::Run;
  }
  return name == name_of(SearchKind::Nightly) ? SearchKind::Nightly : SearchKind::Compare;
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

Store::Store(const std::filesystem::path& file, Access access, const Completion& complete)
    : access_(access), database_(open_database(file, access, migrations(), complete)) {}

std::string Store::id() const {
  Statement row = database_.query("SELECT id FROM store");
  return row.step() ? row.text() : "";
}

void Store::add_recipe(const std::string& id, const std::string& facts) const {
  database_.change(
      "INSERT INTO recipes (id, facts) VALUES (?1, ?2) "
      "ON CONFLICT DO UPDATE SET facts = ?2, lacks_shell = 0 WHERE lacks_shell",
      id, facts);
}

void Store::add_series(const std::string& id, const std::string& facts,
                       const std::string& why_new) const {
  database_.change(
      "INSERT INTO series (id, facts, why_new) VALUES (?1, ?2, ?3) "
      "ON CONFLICT DO UPDATE SET facts = ?2, lacks_shell = 0 WHERE lacks_shell",
      id, facts, why_new);
}

std::optional<std::string> Store::key_with(const std::string& facts,
                                           const std::string& without_shell) const {
  Statement row = database_.query(
      "SELECT id FROM (SELECT id, facts, lacks_shell FROM recipes "
      "UNION ALL SELECT id, facts, lacks_shell FROM series) "
      "WHERE facts = iif(lacks_shell, ?2, ?1) ORDER BY lacks_shell",
      facts, without_shell);
  return row.step() ? std::optional(row.text()) : std::nullopt;
}

std::string Store::why_new(const std::string& series) const {
  Statement row = database_.query("SELECT why_new FROM series WHERE id = ?", series);
  return row.step() ? row.text() : "";
}

std::optional<std::string> Store::facts_of(const std::string& key) const {
  Statement row = database_.query(
      "SELECT facts FROM series WHERE id = ?1 UNION SELECT facts FROM recipes WHERE id = ?1", key);
  return row.step() ? std::optional(row.text()) : std::nullopt;
}

std::vector<SearchRow> Store::searches() const {
  return all_rows(
      database_.query("SELECT id, kind, identity, config_file, details, config, finished, "
                      "last_probe, last_overrule, created_at FROM searches ORDER BY recency DESC"),
      [](Statement& row) {
        return SearchRow{.id = row.integer(),
                         .kind = search_kind_named(row.text()),
                         .identity = row.text(),
                         .config_file = row.text(),
                         .details = row.text(),
                         .config = row.text(),
                         .finished = row.integer() != 0,
                         .cutoff = {row.optional_integer().value_or(Cutoff().last_probe),
                                    row.optional_integer().value_or(Cutoff().last_overrule)},
                         .created_at = row.integer()};
      });
}

Id Store::resume_search(const SearchRow& search) const {
  Statement upsert = database_.query(
      "INSERT INTO searches (id, kind, identity, config_file, details, config, recency) "
      "VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, "
      "        (SELECT coalesce(max(recency), 0) + 1 FROM searches)) "
      "ON CONFLICT DO UPDATE SET config_file = ?4, details = ?5, config = ?6, finished = 0, "
      "last_probe = NULL, last_overrule = NULL, recency = excluded.recency RETURNING id",
      search.id, name_of(search.kind), search.identity, search.config_file, search.details,
      search.config);
  return returned_id(upsert).value();
}

void Store::stop_search(Id search, bool finished) const {
  database_.change(
      "UPDATE searches SET finished = ?2, last_probe = (SELECT coalesce(max(id), 0) FROM probes), "
      "last_overrule = (SELECT coalesce(max(id), 0) FROM overrules) WHERE id = ?1",
      search, finished);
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
      "  UNION ALL SELECT probe_id, NULL, seconds FROM function_costs"
      ") ON probe_id = probes.id WHERE search_id = ?",
      search);
  row.step();
  return {.builds = row.integer(), .runs = row.integer(), .seconds = row.real()};
}

void Store::add_function_costs(const FunctionCostsRow& row) const {
  database_.change("INSERT OR IGNORE INTO function_costs VALUES (?, ?, ?, ?, ?, ?, ?)",
                   row.attempt.probe_id, row.slot, row.attempt.key, row.attempt.commit, row.metric,
                   row.attempt.seconds, row.functions);
}

std::vector<ProfiledPair> Store::profiled_pairs(const std::string& series) const {
  return all_rows(
      database_.query(
          "SELECT probe_id, one.commit_id, other.commit_id, one.metric FROM function_costs AS one "
          "JOIN function_costs AS other USING (probe_id) "
          "WHERE one.slot = 0 AND other.slot = 1 AND other.series = ? ORDER BY probe_id",
          series),
      [](Statement& row) {
        return ProfiledPair{row.integer(), row.text(), row.text(), row.text()};
      });
}

std::string Store::function_costs(Id probe, std::int64_t slot) const {
  Statement row = database_.query(
      "SELECT functions FROM function_costs WHERE probe_id = ? AND slot = ?", probe, slot);
  return row.step() ? row.text() : "[]";
}

std::optional<std::string> Store::hints_of(Id probe, const std::string& metric) const {
  Statement row =
      database_.query("SELECT commits FROM hints WHERE probe_id = ? AND metric = ?", probe, metric);
  return row.step() ? std::optional(row.text()) : std::nullopt;
}

void Store::set_hints(Id probe, const std::string& metric, const std::string& hints) const {
  database_.change("INSERT OR REPLACE INTO hints VALUES (?, ?, ?)", probe, metric, hints);
}

void Store::set_report(Id search, const std::string& findings,
                       const std::string& measurements) const {
  const Totals totals = totals_of(search);
  database_.change("INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)", search,
                   totals.builds + totals.runs, Blob{findings}, Blob{measurements});
}

std::optional<ReportRow> Store::report_of(Id search) const {
  Statement row =
      database_.query("SELECT attempts, findings FROM reports WHERE search_id = ?", search);
  return row.step() ? std::optional(ReportRow{row.integer(), row.text()}) : std::nullopt;
}

std::string Store::measurements_in_report_of(Id search) const {
  Statement row = database_.query("SELECT measurements FROM reports WHERE search_id = ?", search);
  return row.step() ? row.text() : "";
}

Id Store::add_probe(std::optional<Id> search, const std::string& request) const {
  database_.change("INSERT INTO probes (search_id, request) VALUES (?, ?)", search, request);
  return database_.last_id();
}

void Store::set_waiting(Id probe, const std::string& waits_for) const {
  database_.change("UPDATE probes SET waits_for = ? WHERE id = ?", waits_for, probe);
}

void Store::close_probe(Id probe) const {
  database_.change("UPDATE probes SET pending = 0 WHERE id = ?", probe);
}

std::vector<ProbeRow> Store::pending_probes() const {
  return all_rows(database_.query("SELECT id, search_id, request, waits_for, created_at FROM "
                                  "probes WHERE pending ORDER BY id"),
                  [](Statement& row) {
                    return ProbeRow{.id = row.integer(),
                                    .search_id = row.optional_integer(),
                                    .request = row.text(),
                                    .waits_for = row.text(),
                                    .created_at = row.integer()};
                  });
}

std::set<Id> Store::probes_of(Id search) const {
  return all_ids(database_.query("SELECT id FROM probes WHERE search_id = ?", search));
}

std::optional<Id> Store::add_build(const BuildRow& build) const {
  Statement insert =
      database_.query(fmt::format("INSERT INTO builds (probe_id, recipe, {}, {}) "
                                  "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                                  "ON CONFLICT DO NOTHING RETURNING id",
                                  attempt_columns, build_columns));
  return returned_id(bind_attempt(insert, build.attempt)
                         .bind(build.clean, build.cached, build.builder, build.differing_files));
}

std::optional<Id> Store::add_run(const RunRow& run) const {
  Transaction transaction(database_);
  Statement insert = database_.query(
      fmt::format("INSERT INTO runs (probe_id, series, {}, {}) "
                  "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                  "ON CONFLICT DO NOTHING RETURNING id",
                  attempt_columns, run_columns));
  bind_attempt(insert, run.attempt).bind(run.slot, run.conditions, run.exit_status, run.counters);
  const auto id = returned_id(bind_sample(insert, run.samples.back()));
  for (std::size_t number = 1; id && number < run.samples.size(); ++number) {
    Statement earlier =
        database_.query("INSERT INTO earlier_samples VALUES (?, ?, ?, ?, ?, ?, ?)", *id, number);
    bind_sample(earlier, run.samples[number - 1]).step();
  }
  transaction.commit();
  return id;
}

void Store::set_readings(const std::vector<ReadingRow>& readings) const {
  if (readings.empty()) {
    return;
  }
  Transaction transaction(database_);
  Statement set = database_.query(
      "INSERT INTO readings VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE "
      "SET value = ?3, unit = ?4 WHERE value != ?3 OR unit != ?4");
  Statement remove = database_.query("DELETE FROM readings WHERE run_id = ? AND metric = ?");
  for (const ReadingRow& reading : readings) {
    if (reading.value) {
      set.bind(reading.run_id, reading.metric, *reading.value, reading.unit).step();
    } else {
      remove.bind(reading.run_id, reading.metric).step();
    }
  }
  transaction.commit();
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
      fmt::format("SELECT id, probe_id, recipe, {}, {} FROM builds WHERE id > ? ORDER BY id",
                  attempt_columns, build_columns);
  return all_rows(database_.query(select, after), [](Statement& row) {
    return BuildRow{.attempt = read_attempt(row),
                    .clean = row.integer() != 0,
                    .cached = row.integer() != 0,
                    .builder = row.optional_integer(),
                    .differing_files = row.text()};
  });
}

void Store::visit_runs(const std::string& series, Id after,
                       const std::function<void(const RunRow&)>& visit) const {
  visit_runs_where(database_, visit, "series = ? AND id > ?", series, after);
}

std::vector<RunRow> Store::runs_of_commit(const std::string& commit) const {
  std::vector<RunRow> runs;
  visit_runs_where(
      database_, [&](const RunRow& run) { runs.push_back(run); }, "commit_id = ?", commit);
  return runs;
}

std::vector<MeasurementRow> Store::measurements_of(const std::string& series) const {
  return all_rows(database_.query("SELECT commit_id, metric, value, unit, started_at FROM "
                                  "measurements WHERE series = ? ORDER BY run_id",
                                  series),
                  [](Statement& row) {
                    return MeasurementRow{row.text(), row.text(), row.real(), row.text(),
                                          row.integer()};
                  });
}

std::vector<std::string> Store::ready_made_artifacts() const {
  return all_rows(
      database_.query("SELECT DISTINCT artifact FROM runs WHERE commit_id = '' AND artifact != ''"),
      [](Statement& row) { return row.text(); });
}

std::vector<std::string> Store::counters_of(const std::vector<Id>& runs) const {
  return all_rows(database_.query("SELECT counters FROM runs WHERE counters != '{}' AND id IN "
                                  "(SELECT value FROM json_each(?))",
                                  fmt::format("{}", runs)),
                  [](Statement& row) { return row.text(); });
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

void Store::add_outage(const OutageRow& outage) const {
  database_.change("INSERT INTO outages (builds, first_id, last_id) VALUES (?, ?, ?)",
                   outage.builds, outage.first, outage.last);
}

std::vector<OutageRow> Store::outages() const {
  return all_rows(
      database_.query("SELECT builds, first_id, last_id FROM outages"),
      [](Statement& row) { return OutageRow{row.integer() != 0, row.integer(), row.integer()}; });
}

void Store::add_pause(Id probe) const {
  database_.change("INSERT OR IGNORE INTO pauses VALUES (?)", probe);
}

void Store::add_command_start() const {
  database_.change("INSERT OR IGNORE INTO command_starts SELECT coalesce(max(id), 0) FROM probes");
}

std::set<Id> Store::command_starts() const {
  return all_ids(database_.query("SELECT last_probe FROM command_starts"));
}

std::size_t Store::count_runs() const {
  return static_cast<std::size_t>(database_.integer("SELECT count(*) FROM runs"));
}

std::set<Id> Store::pauses() const {
  return all_ids(database_.query("SELECT probe_id FROM pauses"));
}

}  // namespace culprit::db
