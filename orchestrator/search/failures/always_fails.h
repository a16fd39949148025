#pragma once

#include <algorithm>
#include <cmath>

#include "model/report.h"

namespace culprit::search {

/// How many failed runs, without a good one, show that a build always fails. `intermittent` counts
/// the runs of the builds that have both passed and failed.
inline std::size_t failures_that_condemn(const model::FailureCount& intermittent) {
  constexpr std::size_t least = 3;
  constexpr double most = 40;
  constexpr double risk = 1e-5;
  constexpr double least_rate = 0.2;
  if (intermittent.failed == 0) {
    return least;
  }
  const double rate = model::FailureCount{intermittent.failed + 1, intermittent.runs + 2}.rate();
  return static_cast<std::size_t>(
      std::min(most, std::log(risk) / std::log(std::max(least_rate, rate))));
}

inline bool always_fails(const model::FailureCount& own,
                         const model::FailureCount& intermittent = {}) {
  return own.failed == own.runs && own.runs >= failures_that_condemn(intermittent);
}

}  // namespace culprit::search
