#pragma once

#include "search/checks.h"
#include "search/infer/analysis.h"

namespace culprit::search {

/// How many of each build's first runs measure unlike its later ones, as when they fill a cache; 0
/// unless that is sure. Builds that are run often would then seem to differ from the others. While
/// only a few builds suggest it, this adds the run that tells more.
std::size_t count_cold_runs(const Analyses& analyses, Checks& checks);

}  // namespace culprit::search
