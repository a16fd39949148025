#pragma once

#include <vector>

#include "search/infer/analysis.h"

namespace culprit::search {

/// A change from an ancestor at the level `before` to a descendant.
model::Span span_between(const Analysis& analysis, Index ancestor, Index descendant, double before,
                         const Gaussian& change);

/// A part of the change from end to end that a finding accounts for.
struct Explained {
  CommitSet commits;  ///< Among which it arose.
  double size = 0;    ///< As a level, on the way from the old end to the new.
};

/// Adds one metric's steps, minor steps and undecided changes to the answer.
std::vector<Explained> add_steps(const Analysis& analysis, Answer& answer);

}  // namespace culprit::search
