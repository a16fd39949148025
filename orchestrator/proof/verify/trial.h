#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "state/session.h"

namespace culprit::proof {

/// A proposed fix; all of its parts are applied together.
struct Fix {
  std::string branch;
  std::vector<std::string> commits;
  std::vector<std::filesystem::path> patches;

  bool empty() const { return branch.empty() && commits.empty() && patches.empty(); }
};

/// A commit as it is, and with a change.
struct Trial {
  std::string name;  ///< Such as "revert of 0123456789ab".
  state::Target base;
  state::Target changed;
};

/// Reverts the step's commits on `base`, or applies them if only the old end's branch has them.
Trial undoing(const history::Repository& repository, const state::Target& base,
              const model::Span& step);

/// Throws model::InputError if the fix names an unknown revision, or one that `base` has already.
Trial fixing(const history::Repository& repository, const state::Target& base, const Fix& fix);

/// The new end or, if that is broken, the last commit before it at which `metric` was measured.
model::CommitId last_working_commit(const model::Report& report, const std::string& metric);

/// What else to try if undoing `step` on `end` gives no figure, nearest to the end first: the last
/// commit on which it still holds and reverts, its whole series, and its own commit.
std::vector<Trial> other_undoings(
    const history::Repository& repository, const model::Report& report, const model::Span& step,
    const state::Target& end,
    const std::function<state::Target(const model::CommitId&)>& target_at);

}  // namespace culprit::proof
