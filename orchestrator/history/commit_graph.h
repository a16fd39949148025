#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "history/libgit.h"
#include "model/commit_dag.h"

namespace culprit::history {

/// The parents of commits, each read once and kept in about 100 bytes. Dates only guide a walk, so
/// wrong ones cost time and never change a path.
class CommitGraph {
 public:
  explicit CommitGraph(git_repository* repository);

  std::vector<model::CommitId> parents(const model::CommitId& commit);
  std::int64_t committed_at(const model::CommitId& commit);

  /// As Repository::path(), but empty if `ancestor` is none.
  std::vector<model::CommitId> path(const std::optional<model::CommitId>& ancestor,
                                    const model::CommitId& descendant);

  /// The commits that only one of the two contains, and their ancestors as far back in time as any
  /// of them forks. As in `git rev-list`, dates that are wrong over thousands of commits in a row
  /// can cut the walk short.
  model::CommitDag between(const model::CommitId& one, const model::CommitId& other);

 private:
  using Index = std::uint32_t;

  struct Node {
    model::CommitId id;
    bool loaded = false;
    Index parents_begin = 0;  ///< In edges_.
    Index parents_end = 0;
    std::int64_t time = 0;
  };

  class DeadEnds;
  class TwoEndWalk;

  Index index_of(const model::CommitId& commit);
  /// By value, since loading grows nodes_.
  Node load(Index index);
  std::vector<Index> first_parents(Index from);
  std::vector<Index> search(Index from, Index target);

  Owned<git_odb> objects_;
  std::unordered_map<model::CommitId, Index> indexes_;
  std::vector<Node> nodes_;
  std::vector<Index> edges_;
};

}  // namespace culprit::history
