#pragma once

#include <vector>

#include "search/checks.h"
#include "search/findings/steps.h"

namespace culprit::search {

/// A level leaves out the runs that are far slower than the others of their build. Where their
/// share changes, this adds a step of the mean, or an undecided change.
std::vector<Explained> add_slow_runs(const Analysis& analysis, Checks& checks, Answer& answer);

}  // namespace culprit::search
