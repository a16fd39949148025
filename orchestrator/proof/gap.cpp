#include "proof/gap.h"

#include <algorithm>
#include <cmath>

#include "search/stats/numbers.h"

namespace culprit::proof {
namespace {

Gap gap_in_counts(const Pairs& pairs, double confidence) {
  std::vector<double> gaps;
  double base = 0;
  for (std::size_t i = 0; i < pairs.bases.size(); ++i) {
    gaps.push_back(*pairs.trials[i] - *pairs.bases[i]);
    base += *pairs.bases[i] / search::real(pairs.bases.size());
  }
  const search::TrimmedMean gap = search::trimmed_mean(gaps, 0);
  const double margin = search::critical_value(1 - confidence, gap.degrees_of_freedom) * gap.error;
  const model::Difference step = pairs.bad_runs->shares();
  model::Cell cell{
      .difference = {{.before = base, .after = base + gap.mean, .regression = gap.mean > 0}}};
  if (std::abs(gap.mean) > margin) {
    cell.verdict = gap.mean > 0 ? model::Verdict::Worse : model::Verdict::Better;
  } else if (std::abs(gap.mean) + margin < std::abs(step.after - step.before) / 2) {
    cell.verdict = model::Verdict::WithinNoise;
  }
  return {cell, gap.mean, {gap.mean - margin, gap.mean + margin}};
}

}  // namespace

std::size_t Pairs::least() const {
  constexpr double risk_of_missing = 0.01;
  const double rate = bad_runs ? std::max(bad_runs->before.rate(), bad_runs->after.rate()) : 1;
  return std::max(search::ComparisonLimits().least_rounds,
                  search::rounded(std::log(risk_of_missing) / std::log1p(-rate)));
}

std::optional<Gap> gap_in(const Pairs& pairs, const search::ComparisonLimits& limits) {
  if (pairs.bases.size() < 2) {
    return std::nullopt;
  }
  if (pairs.bad_runs) {
    return gap_in_counts(pairs, limits.confidence);
  }
  const auto compare = [&](const search::Rounds& first, const search::Rounds& second) {
    return search::plan_comparison({pairs.metric}, {{first}, {second}}, limits).rows[0].cells[1];
  };
  const model::Cell cell = compare(pairs.bases, pairs.trials);
  const model::Difference& ahead = cell.difference.value();
  const double value = ahead.after - ahead.before;
  // A change from zero has no interval, but the way back has one.
  const model::Difference either =
      ahead.interval ? ahead : *compare(pairs.trials, pairs.bases).difference;
  if (!either.interval) {
    return Gap{cell, value, {value, value}};
  }
  const double unit = ahead.interval ? ahead.before : -either.before;
  const auto [low, high] = std::minmax({either.interval->low * unit, either.interval->high * unit});
  return Gap{cell, value, {low, high}};
}

double share_taken_back(const model::Difference& step, double base, double amount,
                        bool higher_is_better) {
  const double trial = base + amount;
  const bool is_rate = higher_is_better && std::min({base, trial, step.before, step.after}) > 0;
  const double whole =
      (step.after - step.before) * (is_rate ? base * trial / (step.before * step.after) : 1);
  return whole == 0 ? 0 : -amount / whole;
}

}  // namespace culprit::proof
