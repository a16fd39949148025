#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "config/metric_reader.h"
#include "db/store.h"
#include "model/evidence.h"
#include "state/keys.h"
#include "state/project.h"

namespace culprit::state {

/// What the attempts to build one commit with one recipe come to.
struct BuildStatus {
  std::optional<model::BuildState> state;  ///< Empty: it has yet to be tried, or tried from clean.
  std::string artifact;
  bool needs_clean = false;  ///< Its last try failed, perhaps because of the tree.
  bool steady = true;        ///< Since it first built, every try has given the same bytes.
  bool skipped_by_hand = false;
  std::string reason;
  std::set<std::string> trusted;  ///< What fresh builds gave; runs of anything else were stale.
  std::vector<const db::BuildRow*> successes;  ///< Oldest first.
  std::vector<const db::Attempt*> failures;    ///< Its clean builds since it last built.
  /// It failed both before and after another commit built; or twice, if none ever has.
  bool failure_confirmed = false;

  /// Whether its artifact owes nothing to a cache or to a reused tree.
  bool fresh() const { return !trusted.empty(); }
  /// As far as is known.
  bool builds() const { return !state || *state == model::BuildState::Built; }
};

/// A run that the host did not spoil.
struct Run {
  db::Attempt attempt;
  std::optional<std::int64_t> exit_status;
  double seconds = 0;  ///< Of the workload's command, if that was timed, or else of all.
  /// Also set if the workload exited well and printed none of the metrics that are searched.
  std::optional<model::Outcome> failure;
  std::vector<config::Reading> readings;  ///< By metric; empty after a failure.

  bool skipped() const { return attempt.outcome == model::Outcome::Skipped; }
};

/// The runs of one series, with the metrics as the config now defines them.
struct Series {
  std::vector<Run> runs;
  std::vector<std::string> names;  ///< By metric.
  /// Likewise: those seen that cannot be converted to each other. A reading is in one of them.
  std::vector<std::vector<std::string>> units;
  std::vector<std::string> problems;  ///< Likewise: why it could last not be read.
  std::set<std::string> completed_commits;
};

/// The store's builds, runs and overrules, in memory and interpreted. It never writes.
class Results {
 public:
  Results(const db::Store& store, const Project& project, Keys& keys, db::Cutoff cutoff = {});

  /// Takes in what has been stored since, also by another process. Pointers to runs end here.
  void refresh();

  Keys& keys() const { return keys_; }
  BuildStatus build_of(const Target& target) const;
  /// Those that were built in this way or tried to be, and those that a person has skipped.
  std::set<model::CommitId> commits_tried(const Target& way) const;
  /// Of every recipe, oldest first, without those that the host spoiled.
  const std::deque<db::BuildRow>& builds() const { return builds_; }
  /// The last build in each builder's tree.
  const std::map<std::int64_t, const db::BuildRow*>& last_builds() const { return last_builds_; }
  /// The build from which this one came back, with every cache off, to the bytes that its tree had
  /// given before. All that differs between those two was then made anew, both ways. Or null.
  const db::BuildRow* came_back_from(const db::BuildRow& build) const;
  /// Whether such a round trip has shown that the two artifacts differ as their sources do.
  bool made_round_trip(const Target& one, const Target& other) const;
  /// Whether two artifacts were built against the same libraries of the host, as far as is known:
  /// by one command, or by two between which a fresh build kept its bytes.
  bool built_alike(const std::string& one, const std::string& other) const;
  /// The id of the last clean build that succeeded, or 0.
  db::Id last_clean_success() const;

  const Series& series(const Target& way, const std::string& workload);
  /// Null for a workload that the config no longer has.
  const Series* series_named(const std::string& key, const std::string& workload);
  /// Those that count, oldest first.
  std::vector<const Run*> runs_of(const Target& target, const std::string& workload);
  /// False for the run of a stale build, for a failure that `retry` forgave or an outage caused,
  /// and for one at a time limit that has since been raised.
  bool counts(const Run& run, const Target& target, const BuildStatus& build,
              const std::string& workload) const;
  bool in_outage(const db::Attempt& attempt, bool is_build) const;

  /// What has been read from runs' output since the last call, for the view `measurements`.
  std::vector<db::ReadingRow> take_readings() { return std::exchange(readings_, {}); }

 private:
  struct Loaded {
    config::Workload workload;
    config::MetricReader reader;
    vm::Variables hidden;  ///< What stored output may have in place of values.
    Series series;
    db::Id last = 0;
  };
  const Series& load(const std::string& key, const config::Settings& settings,
                     const config::Workload& workload);
  void load_new_runs(const std::string& key, Loaded& loaded);
  void read_metrics(const db::RunRow& row, Loaded& loaded, Run& run);
  bool forgiven(const db::Attempt& attempt) const;
  bool built_between(db::Id first, db::Id last) const;

  const db::Store& store_;
  const Project& project_;
  Keys& keys_;
  db::Cutoff cutoff_;
  std::deque<db::BuildRow> builds_;
  db::Id last_build_ = 0;
  std::map<std::int64_t, const db::BuildRow*> last_builds_;
  std::map<db::Id, const db::BuildRow*> built_on_;  ///< For a build with every cache off.
  std::set<db::Id> clean_successes_;
  std::map<std::string, std::map<model::CommitId, std::vector<const db::BuildRow*>>> by_recipe_;
  std::map<std::pair<std::string, std::string>, Loaded> series_;  ///< By key and workload.
  std::vector<db::ReadingRow> readings_;
  std::set<model::CommitId> skipped_;
  std::map<std::string, db::Id> forgiven_until_;
  db::Id last_overrule_ = 0;
  std::vector<db::OutageRow> outages_;
};

/// Throws model::InputError for a metric that no run of `series` gave, once `commits` of them have
/// completed: one that prints nothing has failed, but several point to a mistake in the config.
void refuse_unread_metrics(const std::vector<const Series*>& series, std::size_t commits);

}  // namespace culprit::state
