#pragma once

#include <optional>
#include <vector>

#include "search/builds/comparable_builds.h"
#include "search/infer/build_costs.h"
#include "search/planner.h"

namespace culprit::search {

/// A commit that was built, or that somebody tried to build.
struct Trial {
  enum class Status {
    Ready,  ///< Built, and has no good run yet.
    Works,
    Fails,
    Skipped,
  };
  Subject subject;
  Index commit = 0;
  Status status = Status::Ready;
  std::size_t artifact = 0;  ///< Shared by commits with equal builds, as their runs are.
  model::Outcome failure = model::Outcome::Build;
  bool own_settings = true;  ///< False for one built with its neighbour's, to measure a switch.
  std::optional<std::size_t> place;  ///< On the main line.

  bool works() const { return status == Status::Works; }
  bool untestable() const { return status == Status::Fails || status == Status::Skipped; }
};

/// The attempts to run one artifact.
struct Attempts {
  std::size_t good = 0;
  std::size_t failed = 0;
  model::Outcome failure = model::Outcome::Workload;  ///< The latest.

  std::size_t all() const { return good + failed; }
};

/// Which commits work, whatever the metric. It also carries the planner's arguments.
class Trials {
 public:
  Trials(const SearchGraph& graph, const Record& record, const Question& question);
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;

  const SearchGraph& graph() const { return *graph_; }
  /// Only the builds that may be compared, and their runs.
  const Record& record() const { return record_; }
  const ArtifactLevels& levels() const { return levels_; }
  const ComparableBuilds& builds() const { return builds_; }
  const Question& question() const { return *question_; }
  const model::Policy& policy() const { return question_->policy; }

  /// By commit.
  const std::vector<Trial>& all() const { return trials_; }
  /// Those of the main line under their own settings, from the old end to the new.
  const std::vector<const Trial*>& on_main_line() const { return on_main_line_; }
  const Trial* find(const Subject& subject) const;
  /// These three take a commit under its own settings.
  const Trial* find(Index commit) const;
  Subject subject(Index commit) const { return {graph_->id(commit), graph_->settings_of(commit)}; }
  Subject subject(const model::CommitId& id) const { return subject(graph_->find(id).value()); }
  bool is_untestable(const Subject& subject) const;
  /// It is known whether it works.
  bool is_tried(const Subject& subject) const;

  std::size_t artifacts() const { return attempts_.size(); }
  std::size_t artifact_of_run(std::size_t run) const { return artifact_of_run_[run]; }
  const Attempts& attempts(std::size_t artifact) const { return attempts_[artifact]; }

  /// The outermost commits of the main line that work; null while none does.
  const Trial* old_end() const { return old_end_; }
  const Trial* new_end() const { return new_end_; }

  /// The survey covers the range up to here: all of it, but for what later nights added.
  model::Position surveyed_until() const { return surveyed_until_; }
  /// Where the latest night's commits begin, in a range that grows.
  std::optional<model::Position> previous_tip() const { return previous_tip_; }
  /// The most commits that the survey leaves between two measured ones.
  double survey_spacing() const;
  /// In runs: of this commit, and of one that lies so many commits from all that are built.
  double build_cost_of(Index commit) const { return policy().build_cost * build_costs_.of(commit); }
  double build_cost_at(double distance) const {
    return policy().build_cost * build_costs_.at_distance(distance);
  }

 private:
  void gather();
  void judge();
  void find_nights();

  const SearchGraph* graph_;
  const Question* question_;
  ArtifactLevels levels_;
  ComparableBuilds builds_;
  Record record_;
  BuildCosts build_costs_;
  std::vector<Trial> trials_;
  std::map<Subject, const Trial*> by_subject_;
  std::vector<const Trial*> on_main_line_;
  std::vector<std::size_t> artifact_of_run_;
  std::vector<Attempts> attempts_;
  const Trial* old_end_ = nullptr;
  const Trial* new_end_ = nullptr;
  model::Position surveyed_until_ = 0;
  std::optional<model::Position> previous_tip_;
};

}  // namespace culprit::search
