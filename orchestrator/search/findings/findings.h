#pragma once

#include "search/checks.h"
#include "search/infer/analysis.h"

namespace culprit::search {

/// What the analyses say, in the metrics' own units. Tasks and failures are left empty.
void state_findings(const Trials& trials, const Analyses& analyses, Checks& checks, Answer& answer);

}  // namespace culprit::search
