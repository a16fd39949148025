#pragma once

#include "search/infer/analysis.h"

namespace culprit::search {

/// What the analyses say, in the metrics' own units. Tasks and failures are left empty.
Answer state_findings(const Trials& trials, const Analyses& analyses);

}  // namespace culprit::search
