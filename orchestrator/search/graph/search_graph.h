#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/commit_dag.h"
#include "model/evidence.h"
#include "search/graph/commit_set.h"

namespace culprit::search {

/// From place `first` of a chain up to the next span, commits are built with these settings.
struct SettingsSpan {
  std::size_t first = 0;
  std::size_t settings = 0;
};

/// What only the repository and the config can say of commits. Each may be left empty.
struct CommitFacts {
  using Commits = std::span<const model::CommitId>;
  /// For a chain from an ancestor to a descendant.
  std::function<std::vector<SettingsSpan>(Commits)> settings_along;
  /// For each commit but the first: it seems to change nothing that matters. Nothing if it is too
  /// early to say, and empty if there is no telling.
  std::function<std::optional<std::vector<bool>>(Commits)> inert_among;
  /// Whether one commit is a cherry-pick of the other.
  std::function<bool(const model::CommitId&, const model::CommitId&)> same_change;
};

/// The commits that only one end of a search contains, and the earlier ones that some of those
/// lack. They are numbered in the order in which the main line takes them in: first those that both
/// ends contain, then the old end's own, then the new end's own.
class SearchGraph {
 public:
  /// Throws std::invalid_argument unless `dag` holds both ends and a common ancestor.
  SearchGraph(const model::CommitDag& dag, const model::CommitId& old_end,
              const model::CommitId& new_end, CommitFacts facts = {});

  const model::CommitId& id(Index commit) const { return dag_.commits()[commit]; }
  std::optional<Index> find(const model::CommitId& wanted) const;
  /// On the main line, the parent that lies on it comes first.
  std::span<const Index> parents(Index commit) const { return dag_.parents(commit); }
  /// These three count a commit among its own ancestors.
  CommitSet ancestors(Index commit) const;
  std::size_t count_ancestors(Index commit) const;
  bool contains(Index commit, Index ancestor) const;
  /// Those that only one of the two contains.
  CommitSet between(Index one, Index other) const {
    return (ancestors(one) - ancestors(other)) | (ancestors(other) - ancestors(one));
  }
  /// The commits from this one up to the result each have the one before as their only parent.
  Index chain_end(Index commit) const;
  /// The innermost merge that brought a commit in; nothing on the main line.
  std::optional<Index> merged_by(Index commit) const;
  /// All those merges, outermost first.
  std::vector<model::CommitId> merges_of(Index commit) const;

  /// From the old end to the new. With diverged ends it goes back to the merge base, at turn().
  const std::vector<Index>& main_line() const { return main_line_; }
  std::size_t turn() const { return turn_; }
  std::optional<std::size_t> place_on_main_line(Index commit) const;

  /// The commits that only one end contains.
  CommitSet range() const { return {first_own_, static_cast<Index>(dag_.commits().size())}; }
  bool on_old_side(Index commit) const { return first_own_ <= commit && commit < first_new_; }
  std::vector<Index> merge_bases(Index one, Index other) const;
  /// The commit lies in the range, or is a parent of one that does.
  bool borders_range(Index commit) const;
  /// How many commits of the range lie between the old end and this one.
  model::Position position(Index commit) const;
  model::Position last_position() const { return dag_.commits().size() - first_own_; }

  /// By place on the main line. The first starts at 0, and neighbours differ.
  const std::vector<SettingsSpan>& spans() const { return spans_; }
  std::size_t settings_of(Index commit) const;

  /// Asks which commits are inert, unless that is known. They keep `doubt` of their weight.
  void read_hints(double doubt);
  /// How many commits are not inert.
  std::size_t active(Index first, Index end) const;
  std::size_t active(const CommitSet& commits) const;
  /// Like a count of commits, but inert ones give most of their share to the others.
  double weight(Index first, Index end) const;
  double weight(const CommitSet& commits) const;

  bool same_change(Index one, Index other) const {
    return facts_.same_change && facts_.same_change(id(one), id(other));
  }

 private:
  /// Commits from `first` on, of which each is the only parent of the next.
  struct Chain {
    Index first = 0;
    CommitSet before;  ///< The ancestors of `first`, without it.
    std::size_t count_before = 0;
  };

  void number(const model::CommitDag& dag, Index old_end, Index new_end);
  void find_chains();
  void find_spans();
  std::vector<Chain>::const_iterator chain_of(Index commit) const;

  CommitFacts facts_;
  model::CommitDag dag_;
  std::vector<Index> by_hash_;
  std::vector<Index> merged_by_;
  std::vector<Chain> chains_;
  std::vector<Index> main_line_;
  std::size_t turn_ = 0;
  Index first_own_ = 0;
  Index first_new_ = 0;
  std::vector<bool> is_base_;  ///< By commit that both ends contain: it borders the range.
  std::vector<SettingsSpan> spans_;
  mutable std::map<Index, std::size_t> branch_settings_;
  bool hints_read_ = false;
  std::vector<Index> active_before_;  ///< Empty without hints.
  double inert_weight_ = 1;
  double active_weight_ = 0;
};

}  // namespace culprit::search
