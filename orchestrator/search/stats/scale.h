#pragma once

#include <vector>

#include "model/finding.h"
#include "model/metric.h"
#include "search/stats/numbers.h"

namespace culprit::search {

/// Maps a metric's values to *levels*, in which a step that just counts has the size 1 everywhere.
/// Levels are logarithmic away from zero and linear near it, where `min_change` or the noise
/// matters more than any ratio.
class Scale {
 public:
  /// `repeats` holds the values of each build.
  Scale(const model::Metric& metric, const std::vector<std::vector<double>>& repeats);

  double level(double value) const;
  double value(double level) const;

  /// A distance between levels as a change, such as 0.05, away from zero.
  double change(double distance) const { return std::expm1(distance * threshold_); }
  double distance(double change) const { return std::log1p(change) / threshold_; }

  /// How far the rounding of printed figures can falsify the distance between two levels. Repeats
  /// do not shrink it.
  double blur(double one, double other) const;

  /// The difference from one level to another, with an interval of `margin` and blur() each way.
  model::Difference difference(double before, double after, double margin) const;

  bool is_regression(double distance) const { return (distance < 0) == metric_.higher_is_better; }

 private:
  model::Metric metric_;
  double threshold_;        ///< As a log ratio.
  double knee_ = 1;         ///< Where linear turns to logarithmic.
  double zero_within_ = 0;  ///< A fitted value nearer to zero than this is zero.
};

}  // namespace culprit::search
