#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "search/record.h"

namespace culprit::confirm {

using search::Subject;
using search::Task;

/// Equal for builds that the workload cannot tell apart.
using Artifact = std::size_t;

struct Build {
  std::int64_t order = 0;  ///< Higher for one that started later.
  Artifact artifact = 0;
  bool fresh = true;  ///< It owes nothing to a cache or a reused tree.
  std::int64_t started_at = 0;
  /// It closed a round trip to that subject, and no build of either has given other bytes.
  std::optional<Subject> came_back_from;
};

struct BuildHistory {
  std::vector<Build> successes;  ///< Oldest first.
  /// The order of its first failed clean build since it last built.
  std::optional<std::int64_t> failing_since;
  /// It failed both before and after another commit built.
  bool failure_confirmed = false;
};

/// The planner's evidence, and which build gave each figure.
struct Evidence {
  search::Record record;
  std::vector<Artifact> artifacts;  ///< By run.
  /// Of builds that a fresh one has contradicted. They only tell whether that mattered.
  std::vector<std::pair<Artifact, model::Observation>> stale_runs;
  std::map<Subject, BuildHistory> builds;
  /// By subject and metric: why a run that completed gave no figure.
  std::map<std::pair<Subject, std::size_t>, std::string> no_figure;

  /// Whether it has a build to run.
  bool can_run(const Subject& subject) const {
    const auto build = record.builds.find(subject);
    return build != record.builds.end() && build->second.evidence.state == model::BuildState::Built;
  }
};

/// A task, and what it is for.
struct Check {
  Task task;
  std::string purpose;
  bool judges_build = false;  ///< Its runs are wanted even if the build turns out an odd one.
};

struct PendingChecks {
  std::vector<Check> urgent;
  std::vector<Check> later;  ///< Not before the planner has nothing left to do.
};

inline Check rebuild(const Subject& subject, std::string purpose) {
  return {{Task::Kind::FreshBuild, {subject}}, std::move(purpose)};
}

/// Makes anew, without any cache, at least all that sets `subject` apart from `other`.
inline Check rebuild_beside(const Subject& subject, const Subject& other, std::string purpose) {
  return {{Task::Kind::RoundTrip, {subject, other}}, std::move(purpose)};
}

/// One block in which each of `subjects` runs so many times, in turn.
inline Check run_in_turn(const std::vector<Subject>& subjects, std::size_t times,
                         std::string purpose) {
  Check check{{Task::Kind::Run}, std::move(purpose)};
  for (std::size_t turn = 0; turn < times; ++turn) {
    check.task.subjects.insert(check.task.subjects.end(), subjects.begin(), subjects.end());
  }
  return check;
}

}  // namespace culprit::confirm
