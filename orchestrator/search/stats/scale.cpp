#include "search/stats/scale.h"

#include <algorithm>
#include <limits>

namespace culprit::search {
namespace {

/// Whether a build's runs touch or cross zero as a rule. One stray zero is an outlier like any
/// other.
bool lies_at_zero(const std::vector<double>& values) {
  const auto below = std::ranges::count_if(values, [](double value) { return value <= 0; });
  const auto above = std::ranges::count_if(values, [](double value) { return value >= 0; });
  return std::min(below, above) >= std::max<std::ptrdiff_t>(2, std::ssize(values) / 4);
}

/// The standard deviation among the runs of builds that lie at zero. Noise does not grow towards
/// zero, so where the other runs scatter far less, those zeros are outliers too.
double noise_at_zero(const std::vector<std::vector<double>>& repeats) {
  double squares = 0;
  double count = 0;
  std::vector<double> elsewhere;
  for (const auto& values : repeats) {
    const bool at_zero = lies_at_zero(values);
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (at_zero) {
        squares += square(values[i] - values[i - 1]) / 2;
        ++count;
      }
      if (values[i] != 0 && values[i - 1] != 0) {
        elsewhere.push_back(std::abs(values[i] - values[i - 1]));
      }
    }
  }
  if (count == 0) {
    return 0;
  }
  const double most = elsewhere.empty() ? 1e150 : 1.5 * median(std::move(elsewhere));
  return std::min(std::sqrt(squares / count), most);
}

}  // namespace

Scale::Scale(const model::Metric& metric, const std::vector<std::vector<double>>& repeats)
    : metric_(metric), threshold_(std::log1p(std::max(metric.threshold, 1e-6))) {
  double smallest = std::numeric_limits<double>::infinity();
  bool has_zero = false;
  for (const auto& values : repeats) {
    for (const double value : values) {
      has_zero = has_zero || value == 0;
      smallest = value == 0 ? smallest : std::min(smallest, std::abs(value));
    }
  }
  smallest = std::isfinite(smallest) ? smallest : 1;
  // Around zero, a step counts once it is twice the noise.
  knee_ =
      std::max({smallest, metric.min_change / threshold_, 2 * noise_at_zero(repeats) / threshold_});
  zero_within_ = has_zero ? smallest * 0.02 : 0;
}

double Scale::level(double value) const {
  const double size = std::abs(value);
  const double folded = size < knee_ ? size / knee_ : 1 + std::log(size) - std::log(knee_);
  return std::copysign(folded, value) / threshold_;
}

double Scale::value(double level) const {
  const double folded = std::abs(level) * threshold_;
  const double size = folded < 1 ? folded * knee_ : std::exp(folded - 1 + std::log(knee_));
  return size <= zero_within_ ? 0 : std::copysign(size, level);
}

double Scale::blur(double one, double other) const {
  const auto half_a_digit = [this](double at) {
    const double size = std::abs(value(at));
    return level(size) - level(size - metric_.last_digit_of(size) / 2);
  };
  return half_a_digit(one) + half_a_digit(other);
}

model::Difference Scale::difference(double before, double after, double margin) const {
  margin += blur(before, after);
  model::Difference result{.before = value(before), .after = value(after)};
  result.regression = after != before && is_regression(after - before);
  if (result.before == 0) {
    result.magnitude = std::abs(after - before) * threshold_;
    return result;
  }
  const auto change_to = [&](double level) { return value(level) / result.before - 1; };
  const double one_way = change_to(after - margin);
  const double other_way = change_to(after + margin);
  result.change = change_to(after);
  result.interval = {std::min(one_way, other_way), std::max(one_way, other_way)};
  result.magnitude = result.before > 0 && result.after > 0
                         ? std::abs(std::log(result.after) - std::log(result.before))
                         : std::abs(*result.change);
  return result;
}

}  // namespace culprit::search
