#pragma once

#include <cstddef>
#include <vector>

#include "search/stats/numbers.h"

namespace culprit::search {

/// One run's value of one metric, as a level (see Scale).
struct Sample {
  std::size_t run = 0;  ///< Index into Evidence::runs.
  double level = 0;
  double doubt = 0;  ///< The variance of the correction for the machine's speed.
};

/// The runs of one artifact, oldest first.
using Samples = std::vector<Sample>;

/// No run is trusted to more than this share of the threshold.
constexpr double least_noise = 0.06;

/// How runs of one build scatter: a normal core, and outliers that may land anywhere.
struct Noise {
  double sigma = 0;
  double outlier_rate = 0;
  double degrees_of_freedom = 0;  ///< How many repeats `sigma` rests on.
  double observed = 0;            ///< The core's scatter as seen, without prior or floor.

  /// Runs repeat to the last digit, as they do where time is counted in instructions.
  bool exact() const { return degrees_of_freedom > 1.5 && observed < 1e-4; }
  double variance(const Sample& sample) const { return square(sigma) + sample.doubt; }
};

/// What the runs of one build say, outliers aside.
struct Pooled {
  Gaussian level;
  double inliers = 0;
};

Noise fit_noise(const std::vector<Samples>& subjects);

double median_level(const Samples& samples);

/// The mean of the runs that agree with `guess`, give or take the variance `slack`.
Pooled pool(const Samples& samples, const Noise& noise, double guess, double slack = 0);

}  // namespace culprit::search
