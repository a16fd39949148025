#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "model/ancestry.h"
#include "model/commit.h"

namespace culprit::search {

/// From index `first` up to the next span, commits are built with these settings.
struct SettingsSpan {
  std::size_t first = 0;
  std::size_t settings = 0;
};

/// A chain of commits that leads from OLD's state towards NEW's. Up to `turn` it goes from children
/// to parents, as on the way from a diverged old end back to the merge base; then forward.
class CommitChain {
 public:
  CommitChain(std::vector<model::CommitId> commits, std::size_t turn,
              std::vector<SettingsSpan> spans);

  const std::vector<model::CommitId>& commits() const { return commits_; }
  std::size_t turn() const { return turn_; }
  /// The first starts at 0, and neighbours differ.
  const std::vector<SettingsSpan>& spans() const { return spans_; }
  std::optional<std::size_t> index_of(const model::CommitId& commit) const;

 private:
  std::vector<model::CommitId> commits_;
  std::size_t turn_;
  std::vector<SettingsSpan> spans_;
  std::vector<std::uint32_t> by_hash_;
};

/// The lines of one history. It remembers each, as walking a long one takes seconds.
class ChainCache {
 public:
  using Chain = std::span<const model::CommitId>;
  /// For a chain from an ancestor to a descendant.
  using SettingsAlong = std::function<std::vector<SettingsSpan>(Chain)>;
  /// By index: the commit seems not to differ from the one before. Nothing if it is too early to
  /// say.
  using InertAlong = std::function<std::optional<std::vector<bool>>(Chain)>;

  explicit ChainCache(const model::Ancestry& ancestry, SettingsAlong settings = {},
                      InertAlong inert = {});

  /// Through the merge base, if the ends have diverged.
  const CommitChain& between(const model::CommitId& old_end, const model::CommitId& new_end);

  /// The branches that the gap before `index` merges, or on a backward stretch takes out: one for
  /// each parent of a merge that is not on the line, from where it forked.
  std::vector<const CommitChain*> branches_at(const CommitChain& line, std::size_t index);

  /// The commit's index, or that of the gap in which a merge brings it in.
  std::optional<std::size_t> locate(const CommitChain& line, const model::CommitId& commit);

  /// Empty while nothing is known.
  const std::vector<bool>& inert(const CommitChain& line);

 private:
  CommitChain join(std::vector<model::CommitId> backward,
                   const std::vector<model::CommitId>& forward) const;
  bool is_ancestor(const model::CommitId& ancestor, const model::CommitId& descendant) const;

  const model::Ancestry& ancestry_;
  SettingsAlong settings_along_;
  InertAlong inert_along_;
  std::map<std::pair<model::CommitId, model::CommitId>, CommitChain> main_lines_;
  std::map<std::tuple<model::CommitId, model::CommitId, bool>, std::vector<CommitChain>> branches_;
  std::map<std::pair<const CommitChain*, model::CommitId>, std::optional<std::size_t>> located_;
  std::map<const CommitChain*, std::vector<bool>> inert_;
};

}  // namespace culprit::search
