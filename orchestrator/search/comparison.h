#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/comparison.h"
#include "model/metric.h"

namespace culprit::search {

/// One column's values of one metric, by round. Empty where the run failed or left the metric out.
using Rounds = std::vector<std::optional<double>>;

struct ComparisonLimits {
  double confidence = 0.99;
  std::size_t least_rounds = 3;
  std::size_t most_rounds = 40;
  /// Between builds of one source, as a share. By default a tenth of the threshold.
  std::optional<double> jitter;
};

struct ComparisonPlan {
  std::vector<model::Row> rows;  ///< By metric.
  /// The columns to run in the next round, with the first as their baseline. None means finished.
  /// Before any round these are all columns; after it, one with no values is never among them.
  std::vector<std::size_t> another_round;
};

/// Worse if the second fails more often, by about 25 points or more.
model::Verdict compare_failures(const model::FailureCount& first,
                                const model::FailureCount& second);

/// Judges each column against the first, from `values[column][metric]`, round against round so that
/// the machine's speed cancels. The confidence holds over all cells and all the looks taken between
/// rounds. "Better" and "worse" mean that the interval leaves out zero; "within noise", that it
/// does not and lies inside the threshold. A metric with `bisect` off prolongs nothing.
ComparisonPlan plan_comparison(const std::vector<model::Metric>& metrics,
                               const std::vector<std::vector<Rounds>>& values,
                               const ComparisonLimits& limits);

}  // namespace culprit::search
