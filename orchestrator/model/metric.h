#pragma once

#include <string>

namespace culprit::model {

/// How one metric is judged.
struct Metric {
  std::string name;
  std::string unit;
  bool higher_is_better = false;
  double threshold = 0.05;  ///< A step counts when |ln(after/before)| >= ln(1 + threshold).
  double min_change = 0;    ///< And when |after - before| is at least this, in the metric's unit.
  bool bisect = true;       ///< False: recorded and shown, never searched.
};

struct Interval {
  double low = 0;
  double high = 0;
};

}  // namespace culprit::model
