#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/evidence.h"
#include "model/finding.h"
#include "model/policy.h"

namespace culprit::search {

using model::Position;

/// A commit that was built, or that somebody tried to build.
struct TriedCommit {
  enum class Status {
    Ready,  ///< Built, and has no good run yet.
    Works,
    Fails,
    Skipped,
  };
  Position position = 0;
  Status status = Status::Ready;
  std::size_t subject = 0;  ///< Shared by commits with equal artifacts, as their runs are.
  model::FailureKind failure = model::FailureKind::Build;

  bool untestable() const { return status == Status::Fails || status == Status::Skipped; }
};

/// The attempts to run one artifact.
struct Attempts {
  std::size_t good = 0;
  std::size_t failed = 0;
  model::FailureKind failure = model::FailureKind::Workload;  ///< The latest.

  std::size_t all() const { return good + failed; }
};

/// Which commits of a line work, whatever the metric. Nothing here grows with the line's length.
class LineStatus {
 public:
  LineStatus(const model::Evidence& evidence, const model::Policy& policy);

  const model::Evidence& evidence() const { return *evidence_; }
  const model::Policy& policy() const { return *policy_; }
  Position last() const { return evidence_->length - 1; }

  /// By position.
  const std::vector<TriedCommit>& sites() const { return sites_; }
  const TriedCommit* site(Position position) const;
  std::span<const TriedCommit> between(Position before, Position after) const;

  std::size_t subjects() const { return attempts_.size(); }
  std::size_t subject_of_run(std::size_t run) const { return subject_of_run_[run]; }
  const Attempts& attempts(std::size_t subject) const { return attempts_[subject]; }

  /// The outermost commits that work.
  std::optional<Position> old_end() const { return old_end_; }
  std::optional<Position> new_end() const { return new_end_; }

  /// The survey covers the line up to here: all of it, but for what later nights added.
  Position surveyed_until() const { return surveyed_until_; }
  /// Where the latest night's commits begin, on a line that grows.
  std::optional<Position> previous_tip() const { return previous_tip_; }
  /// The farthest apart that the survey leaves two tried commits.
  std::size_t survey_spacing() const;

  std::vector<model::BrokenStretch> failures() const;
  std::size_t longest_unmeasured() const;

 private:
  void gather_sites();
  void judge_sites();
  void find_nights();

  const model::Evidence* evidence_;
  const model::Policy* policy_;
  std::vector<TriedCommit> sites_;
  std::vector<std::size_t> subject_of_run_;
  std::vector<Attempts> attempts_;
  std::optional<Position> old_end_;
  std::optional<Position> new_end_;
  Position surveyed_until_ = 0;
  std::optional<Position> previous_tip_;
};

}  // namespace culprit::search
