#pragma once

#include <vector>

#include "nightly/finding.h"
#include "nightly/lineage.h"

namespace culprit::nightly {

/// Which of `regressions`, all earlier and of the same metric, `improvement` undoes: one of its own
/// size, or else every one whose level it restores. `threshold` is the metric's, as a logarithm.
std::vector<Finding*> undone_by(const Finding& improvement,
                                const std::vector<Finding*>& regressions, double threshold,
                                const Lineage& lineage);

}  // namespace culprit::nightly
