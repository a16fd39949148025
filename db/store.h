#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/rows.h"
#include "db/schema.h"
#include "db/sqlite.h"

namespace culprit::db {

/// Everything that culprit has learned. A change is on disk when its call returns, or else when the
/// enclosing transaction commits. Builds and runs are only ever added.
class Store {
 public:
  explicit Store(const std::filesystem::path& file, Access access = Access::Write,
                 const Completion& complete = {});

  std::string id() const;
  bool writable() const { return access_ == Access::Write; }
  Transaction transaction() const { return Transaction(database_); }

  void add_recipe(const std::string& id, const std::string& facts) const;
  void add_series(const std::string& id, const std::string& facts,
                  const std::string& why_new = {}) const;
  /// The recipe or series that has these facts, or had `without_shell` before a migration.
  std::optional<std::string> key_with(const std::string& facts,
                                      const std::string& without_shell) const;
  /// Of a recipe or a series.
  std::optional<std::string> facts_of(const std::string& key) const;
  std::string why_new(const std::string& series) const;

  /// The one that was worked on last comes first.
  std::vector<SearchRow> searches() const;
  /// Adds the search, or replaces the one of its id. It is then unfinished, without a cutoff.
  Id resume_search(const SearchRow& search) const;
  /// Sets its cutoff to the present.
  void stop_search(Id search, bool finished) const;
  void set_key(Id search, const std::string& role, const std::string& key) const;
  std::map<std::string, std::string> keys_of(Id search) const;
  Totals totals_of(Id search) const;

  /// Adding one twice changes nothing.
  void add_function_costs(const FunctionCostsRow& row) const;
  /// Those whose later commit was profiled in that series, oldest first.
  std::vector<ProfiledPair> profiled_pairs(const std::string& series) const;
  std::string function_costs(Id probe, std::int64_t slot) const;
  std::optional<std::string> hints_of(Id probe, const std::string& metric) const;
  void set_hints(Id probe, const std::string& metric, const std::string& hints) const;

  void set_report(Id search, const std::string& findings, const std::string& measurements) const;
  std::optional<ReportRow> report_of(Id search) const;
  std::string measurements_in_report_of(Id search) const;

  Id add_probe(std::optional<Id> search, const std::string& request) const;
  void set_waiting(Id probe, const std::string& waits_for) const;
  void close_probe(Id probe) const;
  std::vector<ProbeRow> pending_probes() const;
  std::set<Id> probes_of(Id search) const;

  /// Adding a probe's result again changes nothing and returns nothing.
  std::optional<Id> add_build(const BuildRow& build) const;
  std::optional<Id> add_run(const RunRow& run) const;
  void set_readings(const std::vector<ReadingRow>& readings) const;
  void add_build_inputs(const std::string& recipe, const std::vector<std::string>& paths) const;
  std::vector<std::string> build_inputs(const std::string& recipe) const;

  /// Oldest first, from the first with an id above `after`. Runs are visited, as output is large.
  std::vector<BuildRow> builds(Id after = 0) const;
  void visit_runs(const std::string& series, Id after,
                  const std::function<void(const RunRow&)>& visit) const;
  std::vector<RunRow> runs_of_commit(const std::string& commit) const;
  std::vector<MeasurementRow> measurements_of(const std::string& series) const;
  /// The digests of the ready-made artifacts that have been run.
  std::vector<std::string> ready_made_artifacts() const;
  /// The JSON of those of these runs that have counters.
  std::vector<std::string> counters_of(const std::vector<Id>& runs) const;

  void add_overrule(const std::string& commit, bool skip, const std::string& note) const;
  std::vector<OverruleRow> overrules(Id after = 0) const;
  void add_outage(const OutageRow& outage) const;
  std::vector<OutageRow> outages() const;
  /// The machine was left alone after this probe, and may have changed.
  void add_pause(Id probe) const;
  std::set<Id> pauses() const;
  /// Each is the last probe before a command that measures.
  void add_command_start() const;
  std::set<Id> command_starts() const;
  std::size_t count_runs() const;

  void add_inert_commits(const std::string& subject, const InertRow& piece) const;
  std::vector<InertRow> inert_commits(const std::string& subject) const;
  /// Each begins the comparison of that identity afresh.
  void add_comparison_restart(const std::string& identity) const;
  std::int64_t comparison_restarts(const std::string& identity) const;

 private:
  friend class Proofs;
  friend class Watch;

  Access access_;
  Connection database_;
};

}  // namespace culprit::db
