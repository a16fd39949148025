#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "history/repository.h"
#include "model/report.h"

namespace culprit::nightly {

/// Where commits stand on the watched branch. Repository::is_ancestor() may walk the whole history,
/// which years of findings would have it do thousands of times a night.
class Lineage {
 public:
  Lineage(const history::Repository& repository, const model::CommitId& tip);

  const history::Repository& repository() const { return *repository_; }

  /// The place, among the tip's first parents, of the commit or of the merge that brought it in.
  std::optional<std::size_t> arrival(const model::CommitId& commit) const;
  bool holds(const model::CommitId& commit) const { return arrival(commit).has_value(); }

  /// Whether `one` is `other` or its ancestor.
  bool precedes(const model::CommitId& one, const model::CommitId& other) const;
  /// Whether some commit lies in both.
  bool overlap(const model::Span& one, const model::Span& other) const;

  /// The newest of the tip's first parents that `commit` contains; nothing if they are unrelated.
  std::optional<model::CommitId> fork_of(const model::CommitId& commit) const;

 private:
  const history::Repository* repository_;
  std::vector<model::CommitId> line_;
  mutable std::unordered_map<model::CommitId, std::optional<std::size_t>> arrivals_;
};

}  // namespace culprit::nightly
