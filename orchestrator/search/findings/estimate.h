#pragma once

#include "search/checks.h"
#include "search/infer/analysis.h"

namespace culprit::search {

/// The work that finding a step of this size among so many commits, and naming it, takes.
model::Estimate work_for_a_step(const Analysis& analysis, double commits, double size);

/// The work that an unfinished search is likely still to do.
model::Estimate estimate_work(const Trials& trials, const Analyses& analyses, const Checks& checks);

}  // namespace culprit::search
