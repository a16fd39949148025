#pragma once

#include <optional>
#include <vector>

#include "search/infer/analysis.h"

// Hints say which commit to try next. Nothing under infer/ or findings/ reads them, so they cannot
// make a commit seem guilty.
namespace culprit::search {

/// What hints add to SearchGraph::weight() when a commit is chosen.
class HintWeights {
 public:
  HintWeights() = default;
  HintWeights(const Trials& trials, const Hints& hints);

  bool empty() const { return commits_.empty(); }
  double of(Index first, Index end) const;
  double of(const CommitSet& commits) const;

 private:
  std::vector<Index> commits_;     ///< In order.
  std::vector<double> before_{0};  ///< The sum over those before each, and then over all.
};

/// The latest hints from two commits on either side of the change; null if there are none.
const Hints* hints_for(const Analysis& analysis, const Change& change);

/// A profile of the two measured commits nearest to the change, if that is likely to pay.
std::optional<Task> profile_for(const Analysis& analysis, const Change& change);

/// The hinted commits that may still hold an open change.
std::vector<model::Suspect> suspects_in(const Analyses& analyses);

}  // namespace culprit::search
