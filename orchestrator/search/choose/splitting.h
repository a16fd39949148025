#pragma once

#include <optional>
#include <span>
#include <vector>

#include "search/choose/hints.h"
#include "search/infer/beliefs.h"

/// Which commit to try, once it is known among which a change lies.
namespace culprit::search {

struct SplitRequest {
  /// Some commits, and the chance that the change is among them.
  struct Part {
    const CommitSet* commits = nullptr;
    double chance = 1;
    bool reversed = false;  ///< It would show in the commits that lack these.
    bool open = true;       ///< The commit to try may be one of these.
  };
  std::vector<Part> parts;
  double aim = 0.5;              ///< The share of the chance that the commit should contain.
  std::span<const Index> taken;  ///< Being tried already.
  const MetricSamples* samples = nullptr;  ///< If set, a commit without its metric is of no use.
  HintWeights hints;
};

struct Split {
  Index commit = 0;
  double share = 0;  ///< Of the chance, in its ancestors.
  double works = 1;  ///< The chance that it can be measured.
  bool built = false;
};

/// The commit that divides the chance best for what it costs. It steps around commits that fail,
/// passes over inert ones and prefers what is built. Empty when none is left that is worth a try.
std::optional<Split> best_split(const Trials& trials, const SplitRequest& request);

/// Commits of the main line that divide it evenly, for as long as too few work to form cells.
std::vector<Index> spread_points(const Trials& trials);

/// A commit to try, and those among which it is to decide.
struct Halving {
  Index commit = 0;
  CommitSet among;
};

/// What to try next to find where a broken end's breakage begins.
std::vector<Halving> edge_points(const Trials& trials);

}  // namespace culprit::search
