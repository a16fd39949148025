#pragma once

#include <cstddef>
#include <vector>

#include "search/stats/numbers.h"

namespace culprit::search {

/// One run's value of one metric, as a level (see Scale).
struct Sample {
  std::size_t run = 0;  ///< Index into Record::runs.
  double level = 0;
  double doubt = 0;  ///< The variance of the correction for the machine's speed.
};

/// The runs of one artifact, oldest first.
using Samples = std::vector<Sample>;

/// How runs of one build scatter: a normal core, and outliers that may land anywhere.
struct Noise {
  double sigma = 0;
  double outlier_rate = 0;
  double degrees_of_freedom = 0;  ///< How many repeats `sigma` rests on.
  double observed = 0;            ///< The core's scatter as seen, without prior or floor.
  double worse = 1;               ///< The sign of a change for the worse.

  /// Runs repeat to the last digit, as they do where time is counted in instructions.
  bool exact() const { return degrees_of_freedom > 1.5 && observed < 1e-4; }
  double variance(const Sample& sample) const { return square(sigma) + sample.doubt; }
};

/// What the runs of one build say, outliers aside.
struct Pooled {
  Gaussian level;
  double inliers = 0;
};

Noise fit_noise(const std::vector<Samples>& artifacts, double worse = 1);

double median_level(const Samples& samples);

/// The mean of the runs that agree with their median, or with a third of them that is far better.
Pooled pool(const Samples& samples, const Noise& noise);

}  // namespace culprit::search
