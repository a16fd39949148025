#pragma once

#include "search/infer/analysis.h"

namespace culprit::search {

/// How often one side of a step must come out the same again, until it is too unlikely that the
/// builds there were odd ones, and that the step lies elsewhere or nowhere. `vary` says that
/// builds were seen to be odd by enough for that.
int rebuilds_against_oddness(const Analysis& analysis, const StepCandidate& step, const Node& side,
                             bool vary);

}  // namespace culprit::search
