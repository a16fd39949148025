#pragma once

#include "narrow/commit_change.h"

// Commits that the search could not test.
namespace culprit::narrow {

struct FoundInRange {
  model::InnerCommit inner;
  state::Target before;  ///< These two build and run, and the step lies between them.
  state::Target after;
  /// If the step comes with the very hunks that mend the others: those, of so many in their commit.
  std::vector<model::Part> mend;
  std::size_t all_parts = 0;
};

/// For a step across commits that do not work. The commit that ends such a stretch has mended it,
/// so the fewest of its hunks that do so are laid over each of them.
FoundInRange find_in_range(Meter& meter);

/// For a submodule's update that is the part `update` among the `needed` parts of `change`.
/// Nothing if it is not checked out for builds.
std::optional<model::InnerCommit> find_in_submodule(Meter& meter, const CommitChange& change,
                                                    const Selection& needed, std::size_t update);

}  // namespace culprit::narrow
