#include "proof/verify/recovery.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/stats/numbers.h"

namespace culprit::proof {
namespace {

struct TrimmedMean {
  double mean = 0;
  double error = 0;
  double degrees_of_freedom = 0;
};

/// Without the highest and the lowest fifth, with Tukey and McLaughlin's standard error.
TrimmedMean trimmed_mean_of(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t cut = values.size() / 5;
  const double kept = search::real(values.size() - 2 * cut);
  const auto first = values.begin() + static_cast<std::ptrdiff_t>(cut);
  const auto last = values.end() - static_cast<std::ptrdiff_t>(cut);
  std::fill(values.begin(), first, *first);
  std::fill(last, values.end(), *std::prev(last));
  const double middle = std::reduce(values.begin(), values.end()) / search::real(values.size());
  double squares = 0;
  for (const double value : values) {
    squares += search::square(value - middle);
  }
  return {std::reduce(first, last) / kept, std::sqrt(squares / (kept * (kept - 1))), kept - 1};
}

}  // namespace

Recovery recovery_of(const std::vector<TrialPair>& pairs, const model::Difference& step,
                     const model::MetricReport& metric, double confidence) {
  constexpr double many = 1000;
  std::vector<double> bases;
  std::vector<double> gaps;
  for (const TrialPair& pair : pairs) {
    bases.push_back(pair.base);
    gaps.push_back(pair.trial - pair.base);
  }
  const double base = trimmed_mean_of(std::move(bases)).mean;
  const TrimmedMean gap = trimmed_mean_of(std::move(gaps));
  const double trial = base + gap.mean;
  const double sampling =
      search::critical_value(1 - confidence, gap.degrees_of_freedom) * gap.error;
  const double margin = std::hypot(sampling, search::critical_value(1 - confidence, many) *
                                                 metric.jitter * std::hypot(base, trial));

  const bool higher_is_better = metric.metric.higher_is_better;
  Recovery recovery{.difference = {.before = base,
                                   .after = trial,
                                   .regression = higher_is_better ? trial < base : trial > base}};
  if (base != 0) {
    const double change = gap.mean / base;
    recovery.difference.change = change;
    recovery.difference.interval = {change - margin / std::abs(base),
                                    change + margin / std::abs(base)};
  }
  const bool is_rate = higher_is_better && std::min({base, trial, step.before, step.after}) > 0;
  const double amount = is_rate
                            ? (step.after - step.before) * base * trial / (step.before * step.after)
                            : step.after - step.before;
  if (amount != 0) {
    recovery.share = -gap.mean / amount;
    recovery.doubt = sampling / std::abs(amount);
  }
  return recovery;
}

}  // namespace culprit::proof
