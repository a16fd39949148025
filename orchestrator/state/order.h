#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/commit.h"

namespace culprit::run {

/// Something that can be run: a commit as built in one way, or a ready-made artifact.
struct Target {
  std::optional<model::CommitId> commit;
  std::string ready_made;  ///< Instead of a commit: a digest in the artifact cache.
  std::string variant;
  std::vector<std::size_t> ranges;  ///< The [[build.range]] entries that apply.
  std::vector<model::CommitId> revert;
  std::vector<model::CommitId> cherry_pick;
  std::vector<std::string> patches;  ///< Absolute paths.

  /// As the store has it; empty for a ready-made artifact.
  std::string commit_hex() const { return commit ? commit->hex() : std::string(); }

  bool operator==(const Target&) const = default;
};

/// Work that somebody wants done.
struct Order {
  enum class Kind { Build, CleanBuild, Run };
  Kind kind = Kind::Build;
  std::vector<Target> targets;  ///< One to build, or a block to run in this order on one host.
  std::string workload;         ///< To run, by name.

  bool operator==(const Order&) const = default;
};

}  // namespace culprit::run
