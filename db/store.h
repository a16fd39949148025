#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/rows.h"
#include "db/sqlite.h"

namespace culprit::db {

/// Everything that culprit has learned. A change is on disk when its call returns, or else when the
/// enclosing transaction commits. Builds and runs are only ever added.
class Store {
 public:
  explicit Store(const std::filesystem::path& file);

  std::string id() const;
  Transaction transaction() const { return Transaction(database_); }

  void add_recipe(const std::string& id, const std::string& facts) const;
  void add_series(const std::string& id, const std::string& facts) const;
  /// Of a recipe or a series.
  std::optional<std::string> facts_of(const std::string& key) const;

  /// Adds the search, or updates the one of its kind and identity; either way it is now the latest.
  Id take_up_search(const SearchRow& search) const;
  void set_finished(Id search, bool finished) const;
  std::optional<SearchRow> latest_search(const std::vector<std::string>& kinds) const;
  void set_key(Id search, const std::string& role, const std::string& key) const;
  std::map<std::string, std::string> keys_of(Id search) const;
  Totals totals_of(Id search) const;

  Id add_probe(Id search, const std::string& request) const;
  void close_probe(Id probe) const;
  std::vector<ProbeRow> pending_probes() const;
  std::set<Id> probes_of(Id search) const;
  Id last_probe() const;

  /// Adding a probe's result again changes nothing and returns nothing.
  std::optional<Id> add_build(const BuildRow& build) const;
  std::optional<Id> add_run(const RunRow& run) const;
  void set_readings(Id run, const std::vector<ReadingRow>& readings) const;
  void add_build_inputs(const std::string& recipe, const std::vector<std::string>& paths) const;
  std::vector<std::string> build_inputs(const std::string& recipe) const;

  /// Oldest first, from the first with an id above `after`. Runs are visited, as output is large.
  std::vector<BuildRow> builds(Id after = 0) const;
  void visit_runs(const std::string& series, Id after,
                  const std::function<void(const RunRow&)>& visit) const;
  std::vector<RunRow> runs_of_commit(const std::string& commit) const;

  void add_overrule(const std::string& commit, bool skip, const std::string& note) const;
  std::vector<OverruleRow> overrules(Id after = 0) const;

  /// What other commands add to a search, such as a profile. Oldest first.
  void annotate(const std::string& topic, const std::string& subject,
                const std::string& details) const;
  std::vector<AnnotationRow> annotations(const std::string& topic) const;

 private:
  Connection database_;
};

}  // namespace culprit::db
