#pragma once

#include "search/checks.h"
#include "search/infer/trials.h"

namespace culprit::search {

/// Adds to the report's failures the stretches in which more runs fail, or lack a metric.
void add_flaky_runs(const Trials& trials, Checks& checks, model::Report& report);

}  // namespace culprit::search
