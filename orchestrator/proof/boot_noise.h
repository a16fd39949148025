#pragma once

#include <string>

// How noise divides between boots and the samples of one boot, and what follows for `repeats`.
namespace culprit::proof {

struct BootNoise {
  double of_runs = 0;       ///< The standard deviation of a run's mean, as a share.
  double of_samples = 0;    ///< Of the samples in one boot.
  unsigned repeats = 1;     ///< In each of those runs.
  double boot_seconds = 0;  ///< All of a run but its samples.
  double sample_seconds = 0;

  double of_boots() const;
  /// The number of samples a boot that tells a step of `threshold` in the least time.
  unsigned best_repeats(double threshold) const;
  std::string describe(double threshold) const;
};

}  // namespace culprit::proof
