#pragma once

#include <cstddef>
#include <vector>

#include "search/infer/noise.h"
#include "search/infer/trials.h"

namespace culprit::search {

/// How the speed of the machine itself changed, as told by builds that were run more than once.
struct Drift {
  /// Runs made back to back, over which the speed counts as constant.
  struct Block {
    std::size_t first_run = 0;
    std::size_t last_run = 0;
    std::size_t host = 0;
    Gaussian offset;  ///< As a level.
  };
  std::vector<Block> blocks;
  bool moving = false;
  double sigma = 0;       ///< The noise that is left, where the machine moves.
  double next_doubt = 0;  ///< The variance of the offset of a run made now, with no reference.
};

/// Fits a random walk in time for each host, or a constant where the repeats show no more.
Drift fit_drift(const Trials& trials, const std::vector<Samples>& artifacts);

/// Takes the machine's part out of every sample, and notes how well that part is known.
void remove_drift(const Drift& drift, std::vector<Samples>& artifacts);

}  // namespace culprit::search
