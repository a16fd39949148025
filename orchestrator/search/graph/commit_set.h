#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace culprit::search {

/// A commit's number in a SearchGraph. Parents have lower numbers than their children.
using Index = std::uint32_t;

/// A set of commits, kept as ranges of numbers. A commit's ancestors take only a few.
class CommitSet {
 public:
  CommitSet() = default;
  CommitSet(Index first, Index end) { append(first, end); }

  /// Adds the commits from `first` up to `end`, which must lie above all others.
  void append(Index first, Index end);

  bool empty() const { return edges_.empty(); }
  bool contains(Index commit) const;
  std::size_t count() const;
  Index lowest() const { return edges_.front(); }
  Index highest() const { return edges_.back() - 1; }

  /// Calls `visit(first, end)` for each range, the lowest first.
  template <typename Visit>
  void for_ranges(Visit visit) const {
    for (std::size_t i = 0; i < edges_.size(); i += 2) {
      visit(edges_[i], edges_[i + 1]);
    }
  }

  CommitSet operator|(const CommitSet& other) const;
  CommitSet operator&(const CommitSet& other) const;
  CommitSet operator-(const CommitSet& other) const;

 private:
  template <typename Keep>
  CommitSet combine(const CommitSet& other, Keep keep) const;

  std::vector<Index> edges_;  ///< Where ranges begin and end, in turn.
};

}  // namespace culprit::search
