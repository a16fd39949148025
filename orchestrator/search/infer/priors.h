#pragma once

#include <cstddef>
#include <vector>

#include "search/infer/line_status.h"
#include "search/infer/metric_samples.h"

namespace culprit::search {

// Sizes of steps, as levels: they fall off exponentially from the smallest.
constexpr double smallest_step = 0.5;
constexpr double step_size_scale = 1.5;

/// Builds that jitter by more than this level pass for steps.
constexpr double large_jitter = 0.3;

struct Guess {
  double value = 0;
  double prior = 0;
};

/// What a history is like between its steps, learned from the history itself.
struct Priors {
  double sigma = 0;   ///< The noise, now that neighbouring commits have had their say.
  double jitter = 0;  ///< The standard deviation between builds, which repeats do not remove.
  double steps = 0;   ///< How many steps a line like this one holds.
  /// Builds either jitter little or so much that they pass for steps, and no average stands for
  /// both.
  std::vector<Guess> jitters;
  std::vector<double> rate;         ///< By gap: the number of steps expected before measuring.
  std::vector<double> series_rate;  ///< By gap: as many more, for lying next to a step.
  std::vector<Gaussian> creep;      ///< By gap: the sum of the changes too small to be steps.
};

Priors fit_priors(const LineStatus& line, const MetricSamples& series);

}  // namespace culprit::search
