#include "db/store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace culprit::db {
namespace {

constexpr auto attempt_values = "nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";
constexpr auto attempt_columns =
    "commit_id, artifact, outcome, reason, host, started_at, seconds, time_limit, warnings";
constexpr auto build_columns = "clean, cached, builder, differing_files";
constexpr auto run_columns =
    "slot, conditions, exit_status, counters, real, user, sys, stdout, stderr";

/// Output need not be text.
constexpr auto sample_values = "?, ?, ?, CAST(? AS BLOB), CAST(? AS BLOB)";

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
    RunRow run{.samples = {}};
    row.read(run.attempt);
    for (earlier.bind(run.attempt.id); earlier.step();) {
      earlier.read(run.samples.emplace_back());
    }
    row.read(run.slot, run.conditions, run.exit_status, run.counters, run.samples.emplace_back());
    visit(run);
  }
}

std::set<Id> as_set(const std::vector<Id>& ids) { return {ids.begin(), ids.end()}; }

}  // namespace

Store::Store(const std::filesystem::path& file, Access access, const Completion& complete)
    : access_(access), database_(open_database(file, access, migrations(), complete)) {}

std::string Store::id() const {
  return database_.first<std::string>("SELECT id FROM store").value_or("");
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
  return database_.first<std::string>(
      "SELECT id FROM (SELECT id, facts, lacks_shell FROM recipes "
      "UNION ALL SELECT id, facts, lacks_shell FROM series) "
      "WHERE facts = iif(lacks_shell, ?2, ?1) ORDER BY lacks_shell",
      facts, without_shell);
}

std::string Store::why_new(const std::string& series) const {
  return database_.first<std::string>("SELECT why_new FROM series WHERE id = ?", series)
      .value_or("");
}

std::optional<std::string> Store::facts_of(const std::string& key) const {
  return database_.first<std::string>(
      "SELECT facts FROM series WHERE id = ?1 UNION SELECT facts FROM recipes WHERE id = ?1", key);
}

std::vector<SearchRow> Store::searches() const {
  return database_.all<SearchRow>(
      "SELECT id, kind, identity, config_file, details, config, finished, coalesce(last_probe, ?), "
      "coalesce(last_overrule, ?), created_at FROM searches ORDER BY recency DESC",
      Cutoff());
}

Id Store::resume_search(const SearchRow& search) const {
  return database_.integer(
      "INSERT INTO searches (id, kind, identity, config_file, details, config, recency) "
      "VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, "
      "        (SELECT coalesce(max(recency), 0) + 1 FROM searches)) "
      "ON CONFLICT DO UPDATE SET config_file = ?4, details = ?5, config = ?6, finished = 0, "
      "last_probe = NULL, last_overrule = NULL, recency = excluded.recency RETURNING id",
      search.id, search.kind, search.identity, search.config_file, search.details, search.config);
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
  const auto pairs = database_.all<std::pair<std::string, std::string>>(
      "SELECT role, key FROM search_keys WHERE search_id = ?", search);
  return {pairs.begin(), pairs.end()};
}

Totals Store::totals_of(Id search) const {
  return *database_.first<Totals>(
      "SELECT total(built), total(1 - built), total(seconds) FROM probes JOIN ("
      "  SELECT probe_id, 1 AS built, seconds FROM builds"
      "  UNION ALL SELECT probe_id, 0, seconds FROM runs"
      "  UNION ALL SELECT probe_id, NULL, seconds FROM function_costs"
      ") ON probe_id = probes.id WHERE search_id = ?",
      search);
}

void Store::add_function_costs(const FunctionCostsRow& row) const {
  database_.change("INSERT OR IGNORE INTO function_costs VALUES (?, ?, ?, ?, ?, ?, ?)",
                   row.attempt.probe_id, row.slot, row.attempt.key, row.attempt.commit, row.metric,
                   row.attempt.seconds, row.functions);
}

std::vector<ProfiledPair> Store::profiled_pairs(const std::string& series) const {
  return database_.all<ProfiledPair>(
      "SELECT probe_id, one.commit_id, other.commit_id, one.metric FROM function_costs AS one "
      "JOIN function_costs AS other USING (probe_id) "
      "WHERE one.slot = 0 AND other.slot = 1 AND other.series = ? ORDER BY probe_id",
      series);
}

std::string Store::function_costs(Id probe, std::int64_t slot) const {
  return database_
      .first<std::string>("SELECT functions FROM function_costs WHERE probe_id = ? AND slot = ?",
                          probe, slot)
      .value_or("[]");
}

std::optional<std::string> Store::hints_of(Id probe, const std::string& metric) const {
  return database_.first<std::string>("SELECT commits FROM hints WHERE probe_id = ? AND metric = ?",
                                      probe, metric);
}

void Store::set_hints(Id probe, const std::string& metric, const std::string& hints) const {
  database_.change("INSERT OR REPLACE INTO hints VALUES (?, ?, ?)", probe, metric, hints);
}

void Store::set_report(Id search, const std::string& findings,
                       const std::string& measurements) const {
  const Totals totals = totals_of(search);
  database_.change("INSERT OR REPLACE INTO reports VALUES (?, ?, CAST(? AS BLOB), CAST(? AS BLOB))",
                   search, totals.builds + totals.runs, findings, measurements);
}

std::optional<ReportRow> Store::report_of(Id search) const {
  return database_.first<ReportRow>("SELECT attempts, findings FROM reports WHERE search_id = ?",
                                    search);
}

std::string Store::measurements_in_report_of(Id search) const {
  return database_
      .first<std::string>("SELECT measurements FROM reports WHERE search_id = ?", search)
      .value_or("");
}

Id Store::add_probe(std::optional<Id> search, const std::string& request) const {
  return database_.integer("INSERT INTO probes (search_id, request) VALUES (?, ?) RETURNING id",
                           search, request);
}

void Store::set_waiting(Id probe, const std::string& waits_for) const {
  database_.change("UPDATE probes SET waits_for = ? WHERE id = ?", waits_for, probe);
}

void Store::close_probe(Id probe) const {
  database_.change("UPDATE probes SET pending = 0 WHERE id = ?", probe);
}

std::vector<ProbeRow> Store::pending_probes() const {
  return database_.all<ProbeRow>(
      "SELECT id, search_id, request, waits_for, created_at FROM probes WHERE pending ORDER BY id");
}

std::set<Id> Store::probes_of(Id search) const {
  return as_set(database_.all<Id>("SELECT id FROM probes WHERE search_id = ?", search));
}

std::optional<Id> Store::add_build(const BuildRow& build) const {
  return database_.first<Id>(
      fmt::format("INSERT INTO builds (id, probe_id, recipe, {}, {}) VALUES ({}, ?, ?, ?, ?) "
                  "ON CONFLICT DO NOTHING RETURNING id",
                  attempt_columns, build_columns, attempt_values),
      build);
}

std::optional<Id> Store::add_run(const RunRow& run) const {
  Transaction transaction(database_);
  const auto id = database_.first<Id>(
      fmt::format("INSERT INTO runs (id, probe_id, series, {}, {}) VALUES ({}, ?, ?, ?, ?, {}) "
                  "ON CONFLICT DO NOTHING RETURNING id",
                  attempt_columns, run_columns, attempt_values, sample_values),
      run.attempt, run.slot, run.conditions, run.exit_status, run.counters, run.samples.back());
  for (std::size_t number = 1; id && number < run.samples.size(); ++number) {
    database_.change(fmt::format("INSERT INTO earlier_samples VALUES (?, ?, {})", sample_values),
                     id, number, run.samples[number - 1]);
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
      set.bind(reading).step();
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
  return database_.all<std::string>("SELECT path FROM build_inputs WHERE recipe = ?", recipe);
}

std::vector<BuildRow> Store::builds(Id after) const {
  return database_.all<BuildRow>(
      fmt::format("SELECT id, probe_id, recipe, {}, {} FROM builds WHERE id > ? ORDER BY id",
                  attempt_columns, build_columns),
      after);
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
  return database_.all<MeasurementRow>(
      "SELECT commit_id, metric, value, unit, started_at FROM measurements WHERE series = ? "
      "ORDER BY run_id",
      series);
}

std::vector<std::string> Store::ready_made_artifacts() const {
  return database_.all<std::string>(
      "SELECT DISTINCT artifact FROM runs WHERE commit_id = '' AND artifact != ''");
}

std::vector<std::string> Store::counters_of(const std::vector<Id>& runs) const {
  return database_.all<std::string>(
      "SELECT counters FROM runs WHERE counters != '{}' AND id IN (SELECT value FROM json_each(?))",
      fmt::format("{}", runs));
}

void Store::add_overrule(const std::string& commit, bool skip, const std::string& note) const {
  database_.change(
      "INSERT INTO overrules (commit_id, verdict, note, last_probe) "
      "VALUES (?, ?, ?, (SELECT coalesce(max(id), 0) FROM probes))",
      commit, std::string_view(skip ? "skip" : "retry"), note);
}

std::vector<OverruleRow> Store::overrules(Id after) const {
  return database_.all<OverruleRow>(
      "SELECT id, commit_id, verdict = 'skip', last_probe FROM overrules WHERE id > ? ORDER BY id",
      after);
}

void Store::add_outage(const OutageRow& outage) const {
  database_.change("INSERT INTO outages (builds, first_id, last_id) VALUES (?, ?, ?)", outage);
}

std::vector<OutageRow> Store::outages() const {
  return database_.all<OutageRow>("SELECT builds, first_id, last_id FROM outages");
}

void Store::add_pause(Id probe) const {
  database_.change("INSERT OR IGNORE INTO pauses VALUES (?)", probe);
}

void Store::add_command_start() const {
  database_.change("INSERT OR IGNORE INTO command_starts SELECT coalesce(max(id), 0) FROM probes");
}

std::set<Id> Store::command_starts() const {
  return as_set(database_.all<Id>("SELECT last_probe FROM command_starts"));
}

std::size_t Store::count_runs() const {
  return static_cast<std::size_t>(database_.integer("SELECT count(*) FROM runs"));
}

std::set<Id> Store::pauses() const {
  return as_set(database_.all<Id>("SELECT probe_id FROM pauses"));
}

void Store::add_inert_commits(const std::string& subject, const InertRow& piece) const {
  database_.change("INSERT INTO inert_commits VALUES (NULL, ?, ?, ?, ?)", subject, piece);
}

std::vector<InertRow> Store::inert_commits(const std::string& subject) const {
  return database_.all<InertRow>(
      "SELECT first, last, flags FROM inert_commits WHERE subject = ? ORDER BY id", subject);
}

void Store::add_comparison_restart(const std::string& identity) const {
  database_.change("INSERT INTO comparison_restarts VALUES (?)", identity);
}

std::int64_t Store::comparison_restarts(const std::string& identity) const {
  return database_.integer("SELECT count(*) FROM comparison_restarts WHERE identity = ?", identity);
}

}  // namespace culprit::db
