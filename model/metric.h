#pragma once

#include <cmath>
#include <map>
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
  /// What the last printed digit is worth, by order_of() the figure. Empty for whole counts.
  std::map<int, double> last_digits;

  static int order_of(double value) {
    return static_cast<int>(std::floor(std::log10(std::abs(value) + 1e-300)));
  }
  double last_digit_of(double value) const {
    const auto found = last_digits.lower_bound(order_of(value));
    if (found != last_digits.end()) {
      return found->second;
    }
    return last_digits.empty() ? 0 : last_digits.rbegin()->second;
  }
};

struct Interval {
  double low = 0;
  double high = 0;
};

}  // namespace culprit::model
