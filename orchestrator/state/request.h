#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/commit.h"
#include "model/work.h"

namespace culprit::state {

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
  bool amended() const { return !revert.empty() || !cherry_pick.empty() || !patches.empty(); }
  /// Another commit, built in the same way.
  Target at(const model::CommitId& other) const {
    Target moved = *this;
    moved.commit = other;
    return moved;
  }
  bool operator==(const Target&) const = default;
};

/// Work that somebody wants done.
struct ProbeRequest {
  using Kind = model::Work;
  Kind kind = Kind::Build;
  std::vector<Target> targets;
  std::string workload;  ///< To run, by name.
  std::string purpose;   ///< For the log, such as "to confirm a step".
  std::string metric;    ///< What a profile is to be about, where that makes a difference.

  /// Whether it needs artifacts and a machine.
  bool runs() const { return kind == Kind::Run || profiles(); }
  bool profiles() const { return kind == Kind::Profile; }
};

/// "0123456789ab", with its variant and whether it was amended.
std::string describe(const Target& target);
/// "building 0123456789ab" or "running 0123456789ab, ba9876543210 (4 runs)".
std::string describe(const ProbeRequest& request);

}  // namespace culprit::state
