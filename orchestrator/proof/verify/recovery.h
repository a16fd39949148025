#pragma once

#include <vector>

#include "model/report.h"
#include "proof/pairs.h"

namespace culprit::proof {

struct Recovery {
  model::Difference difference;  ///< From the base to the trial.
  double share = 0;              ///< Of the step, that the trial takes back.
  double doubt = 0;              ///< The margin of `share` that more pairs would shrink.
};

/// From at least two pairs. `step` is as met on the way to the new end, and the metric's `jitter`
/// widens the interval, since each side is a single build.
///
/// Costs add up where ratios do not, so the share is of the step's amount: in the metric's unit, or
/// for a rate in time per operation.
Recovery recovery_of(const std::vector<TrialPair>& pairs, const model::Difference& step,
                     const model::MetricReport& metric, double confidence);

}  // namespace culprit::proof
