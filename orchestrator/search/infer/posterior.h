#pragma once

#include <vector>

#include "search/infer/metric_samples.h"
#include "search/infer/priors.h"

namespace culprit::search {

/// What is believed of one gap.
struct GapBelief {
  double step = 0;      ///< The chance of a step of any size, in the likelier direction.
  double major_up = 0;  ///< The chance of a step upward that may reach the threshold.
  double major_down = 0;
  double hidden = 0;  ///< The chance of two steps that undo each other, wholly or in part.
  double size = 0;    ///< Of the step, if there is one. Very large steps are understated.
  /// How far the levels of the gap's two ends would be, with a step, from where they are without.
  double pull_before = 0;
  double pull_after = 0;

  /// The share of the doubt about `step` that comes of not knowing the jitter.
  double owed_to_jitter = 0;

  /// The chance of a step or two in the eyes of a sceptic, who expects builds to jitter much.
  double proven = 0;

  double major() const { return major_up + major_down; }
};

struct Posterior {
  std::vector<GapBelief> gaps;
  std::vector<double> levels;  ///< The likeliest, by node.
  double jitter = 0;
  double log_evidence = 0;
};

/// Forward-backward over a hidden level that creeps or steps from node to node, and is seen through
/// each build's jitter and each run's noise.
Posterior infer(const MetricSamples& series, const Priors& priors);

}  // namespace culprit::search
