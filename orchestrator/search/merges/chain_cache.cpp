#include "search/merges/chain_cache.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace culprit::search {

using model::CommitId;

CommitChain::CommitChain(std::vector<CommitId> commits, std::size_t turn,
                         std::vector<SettingsSpan> spans)
    : commits_(std::move(commits)),
      turn_(turn),
      spans_(std::move(spans)),
      by_hash_(commits_.size()) {
  std::iota(by_hash_.begin(), by_hash_.end(), 0);
  std::ranges::sort(by_hash_, {},
                    [this](std::uint32_t i) -> const CommitId& { return commits_[i]; });
}

std::optional<std::size_t> CommitChain::index_of(const CommitId& commit) const {
  const auto found = std::ranges::partition_point(
      by_hash_, [&](std::uint32_t index) { return commits_[index] < commit; });
  if (found == by_hash_.end() || commits_[*found] != commit) {
    return std::nullopt;
  }
  return *found;
}

ChainCache::ChainCache(const model::Ancestry& ancestry, SettingsAlong settings, InertAlong inert)
    : ancestry_(ancestry), settings_along_(std::move(settings)), inert_along_(std::move(inert)) {}

// Both chains start at the same ancestor.
CommitChain ChainCache::join(std::vector<CommitId> backward,
                             const std::vector<CommitId>& forward) const {
  const auto spans_of = [this](Chain chain) {
    return settings_along_ ? settings_along_(chain) : std::vector<SettingsSpan>(1);
  };
  const std::size_t turn = backward.size() - 1;
  std::vector<SettingsSpan> spans;
  const auto back = spans_of(backward);
  for (std::size_t i = back.size(); i-- > 0;) {
    const std::size_t end = i + 1 < back.size() ? back[i + 1].first : backward.size();
    spans.push_back({.first = backward.size() - end, .settings = back[i].settings});
  }
  for (const SettingsSpan& span : spans_of(forward)) {
    if (span.first > 0) {
      spans.push_back({.first = turn + span.first, .settings = span.settings});
    }
  }
  std::ranges::reverse(backward);
  backward.insert(backward.end(), forward.begin() + 1, forward.end());
  return {std::move(backward), turn, std::move(spans)};
}

const CommitChain& ChainCache::between(const CommitId& old_end, const CommitId& new_end) {
  const std::pair ends(old_end, new_end);
  if (!main_lines_.contains(ends)) {
    const CommitId base = ancestry_.merge_base(old_end, new_end).value();
    main_lines_.emplace(ends, join(ancestry_.path(base, old_end), ancestry_.path(base, new_end)));
  }
  return main_lines_.at(ends);
}

std::vector<const CommitChain*> ChainCache::branches_at(const CommitChain& line,
                                                        std::size_t index) {
  const bool backward = index <= line.turn();
  const CommitId& merge = line.commits()[backward ? index - 1 : index];
  const CommitId& parent = line.commits()[backward ? index : index - 1];
  const std::tuple key(merge, parent, backward);
  if (!branches_.contains(key)) {
    std::vector<CommitChain> found;
    for (const CommitId& other : ancestry_.parents(merge)) {
      if (other == parent) {
        continue;
      }
      const auto chain = ancestry_.path(ancestry_.merge_base(parent, other), other);
      if (chain.size() > 1) {
        found.push_back(backward ? join(chain, {chain.front()}) : join({chain.front()}, chain));
      }
    }
    branches_.emplace(key, std::move(found));
  }
  std::vector<const CommitChain*> lines;
  for (const CommitChain& branch : branches_.at(key)) {
    lines.push_back(&branch);
  }
  return lines;
}

bool ChainCache::is_ancestor(const CommitId& ancestor, const CommitId& descendant) const {
  return ancestry_.merge_base(ancestor, descendant) == ancestor;
}

std::optional<std::size_t> ChainCache::locate(const CommitChain& line, const CommitId& commit) {
  const auto [entry, is_new] = located_.try_emplace({&line, commit});
  if (is_new) {
    // A commit takes effect in the gap where the line's commits start or stop containing it.
    const auto& commits = line.commits();
    const bool in_old = is_ancestor(commit, commits.front());
    if (in_old != is_ancestor(commit, commits.back())) {
      entry->second =
          std::ranges::partition_point(
              commits, [&](const CommitId& id) { return is_ancestor(commit, id) == in_old; }) -
          commits.begin();
    }
  }
  return entry->second;
}

const std::vector<bool>& ChainCache::inert(const CommitChain& line) {
  static const std::vector<bool> unknown;
  if (inert_along_ && !inert_.contains(&line)) {
    if (auto flags = inert_along_(line.commits())) {
      inert_.emplace(&line, std::move(*flags));
    }
  }
  const auto found = inert_.find(&line);
  return found == inert_.end() ? unknown : found->second;
}

}  // namespace culprit::search
