#include "search/graph/commit_set.h"

#include <algorithm>
#include <limits>

namespace culprit::search {

void CommitSet::append(Index first, Index end) {
  if (first >= end) {
    return;
  }
  if (!edges_.empty() && edges_.back() == first) {
    edges_.back() = end;
  } else {
    edges_.insert(edges_.end(), {first, end});
  }
}

bool CommitSet::contains(Index commit) const {
  return (std::ranges::upper_bound(edges_, commit) - edges_.begin()) % 2 == 1;
}

std::size_t CommitSet::count() const {
  std::size_t commits = 0;
  for_ranges([&](Index first, Index end) { commits += end - first; });
  return commits;
}

template <typename Keep>
CommitSet CommitSet::combine(const CommitSet& other, Keep keep) const {
  const auto edge = [](const std::vector<Index>& edges, std::size_t i) {
    return i < edges.size() ? edges[i] : std::numeric_limits<Index>::max();
  };
  CommitSet result;
  for (std::size_t i = 0, j = 0; i < edges_.size() || j < other.edges_.size();) {
    const Index at = std::min(edge(edges_, i), edge(other.edges_, j));
    i += edge(edges_, i) == at ? 1 : 0;
    j += edge(other.edges_, j) == at ? 1 : 0;
    if (keep(i % 2 == 1, j % 2 == 1) != (result.edges_.size() % 2 == 1)) {
      result.edges_.push_back(at);
    }
  }
  return result;
}

CommitSet CommitSet::operator|(const CommitSet& other) const {
  return combine(other, [](bool here, bool there) { return here || there; });
}

CommitSet CommitSet::operator&(const CommitSet& other) const {
  return combine(other, [](bool here, bool there) { return here && there; });
}

CommitSet CommitSet::operator-(const CommitSet& other) const {
  return combine(other, [](bool here, bool there) { return here && !there; });
}

}  // namespace culprit::search
