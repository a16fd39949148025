#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/commit.h"
#include "model/evidence.h"
#include "model/work.h"

// Every build and every run, as the store has them.
namespace culprit::search {

/// A commit under one combination of build settings.
struct Subject {
  model::CommitId commit;
  std::size_t settings = 0;

  auto operator<=>(const Subject&) const = default;
};

/// Equal for builds that the workload cannot tell apart: same bytes, and no sight of the commit.
using Artifact = std::size_t;

struct Build {
  std::int64_t order = 0;  ///< Higher for one that started later.
  Artifact artifact = 0;
  bool fresh = true;  ///< It owes nothing to a cache or a reused tree.
  std::int64_t started_at = 0;
  double seconds = 0;  ///< 0 if that is not to count.
  /// It closed a round trip to that subject, and no build of either has given other bytes.
  std::optional<Subject> came_back_from;
};

/// The attempts to build one subject.
struct BuildRecord {
  model::BuildState state = model::BuildState::Built;
  Artifact artifact = 0;  ///< What a run would use.
  std::string reason;
  std::vector<Build> successes;  ///< Oldest first.
  /// The order of its first failed clean build since it last built.
  std::optional<std::int64_t> failing_since;
  bool failure_confirmed = false;  ///< It failed both before and after another commit built.
};

struct RunRecord {
  Subject subject;
  Artifact artifact = 0;
  model::Observation observation;
  std::int64_t started_at = 0;
  std::string reason;
};

struct Task {
  using Kind = model::Work;
  Kind kind = Kind::Build;
  std::vector<Subject> subjects;
  std::string purpose;     ///< For the log.
  std::size_t metric = 0;  ///< What a profile is wanted for.

  bool operator==(const Task&) const = default;
};

struct Hint {
  model::CommitId commit;
  double share = 0;  ///< Of all the hints of its pair.
  std::string reason;
};

/// Where the profiles of two commits point, between them. That only chooses what is tried next.
struct Hints {
  std::size_t metric = 0;
  model::CommitId before;
  model::CommitId after;
  std::vector<Hint> commits;  ///< Likeliest first.
};

/// All that is known under one workload.
struct Record {
  std::vector<model::Metric> metrics;
  std::map<Subject, BuildRecord> builds;
  std::vector<RunRecord> runs;  ///< Oldest first.
  /// Of builds that a fresh one has contradicted. They only tell whether that mattered.
  std::vector<RunRecord> stale_runs;
  /// By subject and metric: why a run that completed gave no figure.
  std::map<std::pair<Subject, std::size_t>, std::string> no_figure;
  std::vector<Task> pending;
  std::vector<Hints> hints;

  /// With no metric, all that is asked is which commit is the first to fail.
  bool is_pass_or_fail() const { return metrics.empty(); }
  bool can_run(const Subject& subject) const {
    const auto build = builds.find(subject);
    return build != builds.end() && build->second.state == model::BuildState::Built;
  }
};

}  // namespace culprit::search
