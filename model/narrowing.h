#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/commit.h"
#include "model/finding.h"

namespace culprit::model {

/// How much of a step something makes; 1 is all of it.
struct Share {
  std::optional<double> value;
  Interval interval;
  std::string problem;  ///< Why there is no value, such as that it does not build.
};

/// A commit that the search could not test: in a submodule, or among commits that do not work.
struct InnerCommit {
  std::string submodule;  ///< Its path; empty in the repository itself.
  Commit commit;
  /// If more than one, the step lies in this many commits, of which `commit` is the last.
  std::size_t candidates = 1;
  bool dropped = false;         ///< The step comes from the submodule's losing it.
  std::vector<CommitId> mends;  ///< Later commits, of which it was given what makes it work.
  Share share;
};

/// A hunk, a file that has no hunks, an option, a boot argument or a key of the config.
struct Part {
  std::string name;  ///< Such as "mm/memory.c:120" or "CONFIG_FOO: n -> y".
  std::string diff;  ///< Of a hunk.
  /// Both are set where a few parts are needed together.
  std::optional<Share> alone;
  std::optional<Share> others;  ///< Of the other parts, without this one.
};

/// What `culprit narrow` found.
struct Narrowing {
  bool finished = false;
  std::string metric;
  std::vector<std::string> variants;  ///< The two that differ; none for a step between commits.
  std::optional<Difference> whole;    ///< As measured anew.
  std::string problem;                ///< Why nothing was narrowed.
  std::vector<InnerCommit> commits;
  std::size_t all_parts = 0;
  std::vector<Part> parts;  ///< The fewest that carry the step, or the fewest so far.
  Share share;              ///< Of `parts` together.
};

}  // namespace culprit::model
