#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "search/builds/artifact_levels.h"
#include "search/checks.h"

namespace culprit::search {

/// Which builds may be compared. Where two fresh builds of one commit measure differently, either
/// the build environment has moved, and only the builds since then count; or builds vary by chance,
/// and a commit is represented by those of its builds that agree with most of the others.
class ComparableBuilds {
 public:
  ComparableBuilds(const Record& record, const ArtifactLevels& levels);

  /// The record without the builds that do not count, and without their runs.
  Record comparable() const;
  /// What must be found out before anything is concluded.
  const std::vector<Task>& checks() const { return checks_; }

  /// Since the environment last moved, oldest first.
  const std::vector<Build>& builds_of(const Subject& subject) const;
  std::size_t fresh_builds_of(const Subject& subject) const;
  /// Whether a run of it would be of a build that counts.
  bool latest_counts(const Subject& subject) const;

  /// Whether a cache or a reused tree has given a build that measured unlike a fresh one. Then only
  /// fresh builds count.
  bool reuse_misled() const { return reuse_misled_; }
  /// Whether fresh builds repeat byte for byte; nothing until a commit was built twice.
  std::optional<bool> repeat() const { return repeat_; }
  /// Whether builds of one commit have measured so differently that chance might make the span.
  bool vary_as_much_as(const model::Span& span, std::size_t metric) const;
  /// The first build that is known to have met the present environment.
  const std::optional<Build>& moved_at() const { return moved_at_; }

  /// Whether a fresh build of `subject` was made between two builds of `witness`.
  bool built_within(const Subject& subject, const Subject& witness) const;
  bool made_round_trip(const Subject& one, const Subject& other) const;
  /// What it takes for that, or for a fresh build of one to lie within the other's builds.
  std::optional<Task> to_build_alike(const Subject& one, const Subject& other) const;

 private:
  /// Two fresh builds of one subject in a row, which measure differently.
  struct Change {
    Subject subject;
    Build before;
    Build after;
    int difference = 0;
  };
  /// What became of the other subjects that were built before a change.
  struct Witnesses {
    std::size_t changed = 1;
    std::size_t unchanged = 0;
    std::vector<Task> untried;
  };

  std::vector<Change> changes() const;
  /// The runs that it takes to tell an odd build from one odd run, if they can still be made.
  std::optional<Task> to_repeat(const Subject& subject, Artifact artifact) const;
  Witnesses witnesses_of(const Change& change) const;
  /// Returns whether builds have varied by chance since the last move.
  bool look_for_moves(bool known_to_vary);
  void choose_typical_builds(const Subject& subject, const std::vector<Build>& builds);
  bool counts(const Subject& subject, Artifact artifact) const;

  const Record& record_;
  const ArtifactLevels& levels_;
  std::map<Subject, std::vector<Build>> builds_;
  std::map<Subject, Artifact> typical_;  ///< Only where builds disagree.
  std::vector<Task> checks_;
  std::optional<Build> moved_at_;
  std::optional<bool> repeat_;
  bool vary_ = false;
  bool reuse_misled_ = false;
};

}  // namespace culprit::search
