#pragma once

#include <vector>

#include "search/failures/breakages.h"
#include "search/infer/analysis.h"

namespace culprit::search {

/// A change from an ancestor at the level `before` to a descendant.
model::Span span_between(const Analysis& analysis, Index ancestor, Index descendant, double before,
                         const Gaussian& change);

/// Near zero, levels are as coarse as `min_change`, and so are the errors allowed for. This gives
/// the difference between two nodes the interval that it has without that.
void sharpen(model::Difference& difference, const Analysis& analysis, const Node& from,
             const Node& to);

/// A part of the change from end to end that a finding accounts for.
struct Explained {
  CommitSet commits;  ///< Among which it arose.
  double size = 0;    ///< As a level, on the way from the old end to the new.
  double variance = 0;
};

/// Adds one metric's steps, minor steps and undecided changes to the answer.
std::vector<Explained> add_steps(const Analysis& analysis, const Breakages& breakages,
                                 Checks& checks, Answer& answer);

}  // namespace culprit::search
