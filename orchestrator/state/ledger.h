#pragma once

#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/metric_reader.h"
#include "config/settings.h"
#include "db/store.h"
#include "model/evidence.h"

namespace culprit::run {

/// The reason of a build that a person has ruled out.
inline constexpr auto skipped_by_hand = "skipped with `culprit skip`";

/// What the attempts to build one commit with one recipe come to.
struct BuildStatus {
  std::optional<model::BuildState> state;  ///< Empty: it has yet to be tried, or tried from clean.
  std::string artifact;
  bool clean = false;
  bool needs_clean = false;  ///< Any further build of it has to be a clean one.
  std::size_t failures = 0;  ///< From clean, since it last built.
  std::string reason;
  std::set<std::string> trusted;  ///< What clean builds gave; runs of anything else were stale.
};

/// A run that the host did not spoil.
struct LedgerRun {
  db::Attempt attempt;
  /// Also set if the workload exited well and printed none of the metrics that are searched.
  std::optional<model::FailureKind> failure;
  bool skipped = false;
  std::vector<std::optional<double>> values;  ///< By metric; empty after a failure.
};

/// The runs of one series, with the metrics as the config now defines them.
struct Series {
  std::vector<LedgerRun> runs;
  std::vector<std::string> units;     ///< By metric.
  std::vector<bool> ever_read;        ///< Likewise.
  std::vector<std::string> problems;  ///< Likewise: why it could last not be read.
  std::set<std::string> completed_commits;
};

/// The store's builds, runs and overrules, in memory and interpreted.
class Ledger {
 public:
  /// One that is `writable` keeps the view `measurements` up to date.
  Ledger(const db::Store& store, bool writable);

  /// Takes in what has been stored since, also by another process.
  void refresh();

  /// From now on, the builds and runs of later probes do not count.
  void ignore_after(db::Id probe) { last_probe_ = probe; }

  BuildStatus build_of(const std::string& recipe, const std::string& commit,
                       const config::Build& build) const;
  /// Those that the recipe has been tried on, and those that a person has skipped.
  std::set<std::string> commits_of(const std::string& recipe) const;
  const std::vector<db::BuildRow>& builds() const { return builds_; }

  const Series& series(const std::string& key, const config::Workload& workload);

  /// False for the run of a stale build, for a failure that `retry` forgave, and for one at a time
  /// limit that has since been raised.
  bool counts(const LedgerRun& run, const BuildStatus& build, const config::Workload& workload,
              const config::Machine& machine) const;

 private:
  struct Loaded {
    config::Workload workload;
    config::MetricReader reader;
    Series series;
    db::Id last = 0;
  };
  void load_new_runs(const std::string& key, Loaded& loaded);
  void read_metrics(const db::RunRow& row, Loaded& loaded, LedgerRun& run) const;
  bool forgiven(const db::Attempt& attempt) const;

  const db::Store& store_;
  bool writable_;
  std::vector<db::BuildRow> builds_;
  std::map<std::string, std::map<std::string, std::vector<std::size_t>>> builds_by_recipe_;
  std::map<std::pair<std::string, std::string>, Loaded> series_;  ///< By key and workload.
  std::set<std::string> skipped_;
  std::map<std::string, db::Id> forgiven_until_;
  db::Id last_overrule_ = 0;
  db::Id last_probe_ = std::numeric_limits<db::Id>::max();
};

}  // namespace culprit::run
