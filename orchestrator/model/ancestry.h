#pragma once

#include <optional>
#include <vector>

#include "model/commit.h"

namespace culprit::model {

/// The shape of a history, as far as choosing lines of commits needs it.
class Ancestry {
 public:
  virtual ~Ancestry() = default;

  virtual std::vector<CommitId> parents(const CommitId& commit) const = 0;

  /// A best common ancestor, or nothing for unrelated histories.
  virtual std::optional<CommitId> merge_base(const CommitId& one, const CommitId& other) const = 0;

  /// A chain of parents and children from `ancestor` to `descendant`, both included, oldest first.
  /// Walking back, it takes the first parent that still leads to `ancestor`. Without an ancestor
  /// it follows first parents to a root.
  virtual std::vector<CommitId> path(const std::optional<CommitId>& ancestor,
                                     const CommitId& descendant) const = 0;
};

}  // namespace culprit::model
