#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/commit.h"

namespace culprit::model {

/// A piece of a history, in any order. A commit whose parents lie outside the piece has none here.
class CommitDag {
 public:
  /// `parents` are numbers of commits, which may be added later.
  void add(const CommitId& commit, std::span<const std::uint32_t> parents) {
    commits_.push_back(commit);
    parents_.insert(parents_.end(), parents.begin(), parents.end());
    ends_.push_back(static_cast<std::uint32_t>(parents_.size()));
  }

  const std::vector<CommitId>& commits() const { return commits_; }
  std::span<const std::uint32_t> parents(std::uint32_t commit) const {
    return {parents_.data() + ends_[commit], parents_.data() + ends_[commit + 1]};
  }

 private:
  std::vector<CommitId> commits_;
  std::vector<std::uint32_t> parents_;
  std::vector<std::uint32_t> ends_{0};
};

}  // namespace culprit::model
