#pragma once

#include "compare/comparer.h"
#include "model/comparison.h"

namespace culprit::compare {

/// All that is reported but the `culprit run` lines, as of the comparer's last review.
model::Comparison build_comparison(state::Session& session, const Comparer& comparer);

/// A revision is worse than the first of its variant, or fails where that one works. With only one
/// revision, the variants are judged against the first.
bool shows_regression(const Comparer& comparer);

}  // namespace culprit::compare
