#pragma once

#include <optional>

#include "search/comparison.h"

// How the two sides of a paired trial differ.
namespace culprit::proof {

struct Pairs {
  model::Metric metric;  ///< With the unit that the values are in.
  /// If such runs are counted, a value is 100 for one of them and else 0.
  std::optional<model::BadRuns> bad_runs;
  search::Rounds bases;
  search::Rounds trials;
  std::size_t tried = 0;  ///< Also those in which a run gave no value.

  /// So many that bad runs would hardly be missed.
  std::size_t least() const;
};

struct Gap {
  model::Cell cell;
  double value = 0;  ///< In the metric's unit.
  model::Interval interval;
};

/// Nothing for fewer than two pairs.
std::optional<Gap> gap_in(const Pairs& pairs, const search::ComparisonLimits& limits);

/// The share of `step` that a change of `amount` from the level `base` takes back. Costs add up
/// where ratios do not, so it is in the metric's unit, or for a rate in time per operation.
double share_taken_back(const model::Difference& step, double base, double amount,
                        bool higher_is_better);

}  // namespace culprit::proof
