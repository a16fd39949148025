#include "bench/world_ancestry.h"

#include <algorithm>

namespace culprit::bench {

model::CommitId id_of(std::size_t commit) {
  model::CommitId id;
  for (std::size_t byte = sizeof commit; byte-- > 0; commit >>= 8U) {
    id.bytes[byte] = static_cast<std::uint8_t>(commit);
  }
  return id;
}

std::size_t number_of(const model::CommitId& id) {
  std::size_t commit = 0;
  for (std::size_t byte = 0; byte < sizeof commit; ++byte) {
    commit = commit << 8U | id.bytes[byte];
  }
  return commit;
}

std::vector<model::CommitId> WorldAncestry::parents(const model::CommitId& commit) const {
  const std::size_t number = number_of(commit);
  std::vector<model::CommitId> found;
  if (shape_) {
    std::ranges::transform(shape_->parents[number], std::back_inserter(found), id_of);
  } else if (number > 0) {
    found.push_back(id_of(number - 1));
  }
  return found;
}

std::optional<model::CommitId> WorldAncestry::merge_base(const model::CommitId& one,
                                                         const model::CommitId& other) const {
  std::size_t base = std::min(number_of(one), number_of(other));
  if (shape_) {
    const std::vector<bool> in_one = shape_->ancestors(number_of(one));
    const std::vector<bool> in_other = shape_->ancestors(number_of(other));
    while (!in_one[base] || !in_other[base]) {
      --base;
    }
  }
  return id_of(base);
}

std::vector<model::CommitId> WorldAncestry::path(const std::optional<model::CommitId>& ancestor,
                                                 const model::CommitId& descendant) const {
  const std::size_t first = ancestor ? number_of(*ancestor) : 0;
  const std::vector<bool> leads_there = shape_ ? shape_->descendants(first) : std::vector<bool>();
  std::vector<model::CommitId> commits{descendant};
  while (number_of(commits.back()) != first) {
    const std::vector<model::CommitId> choices = parents(commits.back());
    commits.push_back(*std::ranges::find_if(choices, [&](const model::CommitId& parent) {
      return !shape_ || leads_there[number_of(parent)];
    }));
  }
  std::ranges::reverse(commits);
  return commits;
}

}  // namespace culprit::bench
