#include "nightly/lineage.h"

#include <algorithm>

namespace culprit::nightly {

Lineage::Lineage(const history::Repository& repository, const model::CommitId& tip)
    : repository_(&repository), line_(repository.path(std::nullopt, tip)) {
  for (std::size_t place = 0; place < line_.size(); ++place) {
    arrivals_[line_[place]] = place;
  }
}

std::optional<std::size_t> Lineage::arrival(const model::CommitId& commit) const {
  const auto [entry, is_new] = arrivals_.try_emplace(commit);
  if (is_new && repository_->contains(commit) && repository_->is_ancestor(commit, line_.back())) {
    const auto lacks = [&](const model::CommitId& id) {
      return !repository_->is_ancestor(commit, id);
    };
    entry->second =
        static_cast<std::size_t>(std::ranges::partition_point(line_, lacks) - line_.begin());
  }
  return entry->second;
}

bool Lineage::precedes(const model::CommitId& one, const model::CommitId& other) const {
  const auto first = arrival(one);
  const auto second = arrival(other);
  if (second && (!first || *first > *second)) {
    return false;
  }
  return (second && line_[*second] == other) ||
         (repository_->contains(one) && repository_->contains(other) &&
          repository_->is_ancestor(one, other));
}

bool Lineage::overlap(const model::Span& one, const model::Span& other) const {
  if (one.after == other.after) {
    return true;
  }
  const auto ends_within = [this](const model::Span& span, const model::Span& around) {
    return precedes(span.after, around.after) && !precedes(span.after, around.before);
  };
  return holds(one.after) && holds(other.after) &&
         (ends_within(one, other) || ends_within(other, one));
}

std::optional<model::CommitId> Lineage::fork_of(const model::CommitId& commit) const {
  if (const auto place = arrival(commit); place && line_[*place] == commit) {
    return commit;
  }
  const auto beyond = std::ranges::partition_point(
      line_, [&](const model::CommitId& id) { return precedes(id, commit); });
  return beyond == line_.begin() ? std::nullopt : std::optional(*(beyond - 1));
}

}  // namespace culprit::nightly
