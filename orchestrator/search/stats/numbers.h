#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace culprit::search {

/// A quantity with a normal error.
struct Gaussian {
  double mean = 0;
  double variance = 0;
};

constexpr double square(double x) { return x * x; }

/// A count as a real number.
constexpr double real(std::size_t count) { return static_cast<double>(count); }

/// The nearest count; zero for anything negative.
inline std::size_t rounded(double x) {
  return x > 0 ? static_cast<std::size_t>(std::lround(x)) : 0;
}

/// Zero for no values.
double median(std::vector<double> values);

struct TrimmedMean {
  double mean = 0;
  double error = 0;  ///< Tukey and McLaughlin's standard error.
  double degrees_of_freedom = 0;
};

/// Leaves out the highest and the lowest `share`, from seven values on: fewer would leave too few
/// to tell their scatter. Needs two values.
TrimmedMean trimmed_mean(std::vector<double> values, double share = 0.2);

/// How many standard errors wide, each way, an interval is that misses with chance `risk`.
double critical_value(double risk, double degrees_of_freedom);

/// The entropy of a yes-or-no question, in nats.
double entropy(double chance);

/// Grows like `amount` at first, and never beyond `most`: what a measurement tells of a question
/// whose entropy is `most`, if a weak one of its kind tells `amount`.
double saturating(double amount, double most);

/// About the share of a doubt that a measurement removes, if the two answers predict values whose
/// squared distance is `separation` variances.
double share_settled(double separation);

}  // namespace culprit::search
