#pragma once

#include <optional>
#include <vector>

#include "search/checks.h"
#include "search/infer/trials.h"

namespace culprit::search {

/// Commits that always fail. A stretch of them is reported once its failure has repeated while
/// another commit passed, and its first commit is exact only if the parent passes now.
class Breakages {
 public:
  Breakages(const Trials& trials, Checks& checks, Answer& answer);

  /// What it takes to be sure that the step's untestable commits do fail; nothing if that is sure.
  std::optional<Task> to_confirm_around(const model::Step& step) const;

 private:
  std::optional<Task> to_confirm(const model::CommitId& commit) const;
  std::optional<Task> to_confirm_runs(const Subject& subject) const;
  std::optional<Task> to_clear_parent(const model::FailedStretch& failure) const;
  bool ends_confirm_each_other(const model::FailedStretch& failure) const;

  const Trials& trials_;
  std::vector<std::pair<model::FailedStretch, Task>> in_doubt_;
};

/// From its first parent to a commit from which on runs go wrong, or do so more often.
model::Step step_into(const SearchGraph& graph, Index commit, const std::string& metric,
                      const model::BadRuns& bad_runs);

}  // namespace culprit::search
