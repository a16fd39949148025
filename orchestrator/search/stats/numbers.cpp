#include "search/stats/numbers.h"

#include <algorithm>

#include <boost/math/distributions/students_t.hpp>

namespace culprit::search {

double median(std::vector<double> values) {
  if (values.empty()) {
    return 0;
  }
  std::ranges::sort(values);
  return values[values.size() / 2] / 2 + values[(values.size() - 1) / 2] / 2;
}

TrimmedMean trimmed_mean(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const std::size_t cut =
      values.size() < 7 ? 0 : static_cast<std::size_t>(real(values.size()) * share);
  const double kept = real(values.size() - 2 * cut);
  const double low = values[cut];
  const double high = values[values.size() - 1 - cut];
  double sum = 0;
  for (double& value : values) {
    value = std::clamp(value, low, high);
    sum += value;
  }
  double squares = 0;
  for (const double value : values) {
    squares += square(value - sum / real(values.size()));
  }
  return {(sum - real(cut) * (low + high)) / kept, std::sqrt(squares / kept / (kept - 1)),
          kept - 1};
}

double critical_value(double risk, double degrees_of_freedom) {
  using Fast = boost::math::policies::policy<boost::math::policies::promote_double<false>,
                                             boost::math::policies::digits10<6>>;
  const boost::math::students_t_distribution<double, Fast> t(std::max(degrees_of_freedom, 1.0));
  return quantile(complement(t, std::clamp(risk, 1e-12, 0.999) / 2));
}

double entropy(double chance) {
  if (chance <= 0 || chance >= 1) {
    return 0;
  }
  return -chance * std::log(chance) - (1 - chance) * std::log1p(-chance);
}

double saturating(double amount, double most) {
  return most > 0 ? -most * std::expm1(-amount / most) : 0;
}

double share_settled(double separation) { return -std::expm1(-separation / 4); }

}  // namespace culprit::search
