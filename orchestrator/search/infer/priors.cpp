#include "search/infer/priors.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>
#include <utility>

namespace culprit::search {
namespace {

// All as levels, so in units of the threshold. Trend and wander are over the whole line.
constexpr std::array<Guess, 6> jitters{
    {{0.05, 0.62}, {0.1, 0.23}, {0.2, 0.1}, {0.4, 0.04}, {0.8, 0.008}, {1.6, 0.002}}};
constexpr std::array<Guess, 3> wanders{{{0.1, 0.9}, {0.7, 0.09}, {2, 0.01}}};
// A trend of about one threshold is held unlikely, or it would explain a lone step away.
constexpr std::array<Guess, 6> trends{
    {{1, 0.0024}, {2, 0.005}, {3, 0.007}, {4, 0.005}, {6, 0.004}, {9, 0.002}}};
constexpr double no_trend = 0.92;
constexpr std::array noise_factors{0.7, 1.0, 1.4, 2.0, 3.0};
constexpr double nightly_rate = 0.15;
constexpr double cluster_rate = 0.004;
constexpr double large_jitter_prior = jitters[3].prior + jitters[4].prior + jitters[5].prior;
constexpr std::size_t builds_to_learn_jitter = 7;
constexpr double small_change = 0.12;  // The usual size of the changes that make up a trend.

struct Shape {
  double noise_factor = 1;
  double jitter = 0.1;
  double trend = 0;
  double wander = 0.25;  ///< A variance.
};

/// However short the line, one commit does not creep by much: that would be a step.
Gaussian creep_over(const Shape& shape, double commits, double length) {
  const double trend = std::clamp(shape.trend / length, -small_change, small_change);
  return {trend * commits, std::min(shape.wander / length, square(small_change) / 2) * commits};
}

/// The difference between a gap's two ends, where it plainly is one commit's step, or else zero.
double plain_step(const MetricSamples& series, std::size_t gap) {
  if (gap >= series.gaps() || series.commits(gap) > 1) {
    return 0;
  }
  const Gaussian& from = series.nodes[gap].pooled.level;
  const Gaussian& to = series.nodes[gap + 1].pooled.level;
  const double size = std::abs(to.mean - from.mean);
  return size > 0.7 && square(size) > 9 * (from.variance + to.variance) ? size : 0;
}

/// Patches come in series, so the commit next to a step is suspect, and next to two even more so.
/// Only a larger step counts, or the two sides of one stray build would vouch for each other.
double series_rate(const MetricSamples& series, std::size_t gap) {
  // An index below zero wraps around, and is no gap.
  const auto rate_beside = [&](std::size_t near, std::size_t far) {
    const double both = std::max(plain_step(series, near), plain_step(series, far));
    if (plain_step(series, near) == 0 || both <= plain_step(series, gap)) {
      return 0.0;
    }
    return plain_step(series, far) > 0 ? 0.3 : 0.025;
  };
  return std::max(rate_beside(gap - 1, gap - 2), rate_beside(gap + 1, gap + 2));
}

/// By gap, how many of its commits are not inert. Empty without hints.
std::vector<double> active_commits(const LineStatus& line, const MetricSamples& series) {
  const std::vector<bool>& inert = line.evidence().inert;
  std::vector<double> active(inert.size() == line.evidence().length ? series.gaps() : 0);
  for (std::size_t gap = 0; gap < active.size(); ++gap) {
    for (Position p = series.before(gap) + 1; p <= series.after(gap); ++p) {
      active[gap] += inert[p] ? 0 : 1;
    }
  }
  return active;
}

std::vector<double> step_rates(const LineStatus& line, const MetricSamples& series,
                               const std::vector<double>& active, double steps) {
  const double per_commit = std::min(steps / real(line.last()), 0.4);
  const double per_active = std::min(steps / (std::reduce(active.begin(), active.end()) + 1), 0.15);
  std::vector<double> rates;
  for (std::size_t gap = 0; gap < series.gaps(); ++gap) {
    const auto inside = [&](Position p) {
      return series.before(gap) < p && p <= series.after(gap);
    };
    double rate = per_commit * series.commits(gap);
    if (!active.empty()) {
      constexpr double hints_err = 0.1;
      rate = std::lerp(std::max(per_active, per_commit) * active[gap], rate, hints_err);
    }
    // Steps come in clusters and at the ends of ranges, which is where short gaps are.
    rate += cluster_rate;
    rate += std::ranges::any_of(line.evidence().switches, inside) ? 0.3 : 0;
    rate += std::ranges::any_of(line.policy().suspects, inside) ? 0.05 : 0;
    // However young the watch, a night is not expected to bring steps by the handful.
    if (series.before(gap) >= line.surveyed_until()) {
      rate = std::min(rate, nightly_rate);
    }
    // The latest night is why the search is running, however quiet the months before it were.
    if (const auto tip = line.previous_tip(); tip && series.before(gap) >= *tip) {
      rate = std::max(rate, nightly_rate * series.commits(gap) / real(line.last() - *tip));
    }
    rates.push_back(std::min(rate, 2.0));
  }
  return rates;
}

struct Average {
  Shape shape;
  double log_evidence = 0;
};

/// A quick likelihood for shapes: a Kalman filter along the nodes that merges "no step", "step" and
/// "outlier" into one normal belief at each of them.
class ShapeJudge {
 public:
  ShapeJudge(const LineStatus& line, const MetricSamples& series, const std::vector<double>& rates)
      : series_(&series), length_(real(line.last())) {
    for (std::size_t gap = 0; gap < series.gaps(); ++gap) {
      step_chance_.push_back(-std::expm1(-rates[gap]));
      const double runs = std::max(series.nodes[gap + 1].pooled.inliers, 1.0);
      outlier_chance_.push_back(std::pow(series.noise.outlier_rate, runs));
    }
  }

  struct Verdict {
    double log_likelihood = 0;
    double steps = 0;
  };

  Verdict judge(const Shape& shape) const {
    const auto measured = [&](std::size_t node) {
      const Gaussian& level = series_->nodes[node].pooled.level;
      return Gaussian{level.mean,
                      level.variance * square(shape.noise_factor) + square(shape.jitter)};
    };
    Verdict verdict;
    double likelihood = 1;
    Gaussian belief = measured(0);
    for (std::size_t gap = 0; gap < step_chance_.size(); ++gap) {
      const Gaussian creep = creep_over(shape, series_->commits(gap), length_);
      const Gaussian prior{belief.mean + creep.mean, belief.variance + creep.variance};
      const Gaussian seen = measured(gap + 1);
      const double surprise = seen.mean - prior.mean;
      const double precision = 1 / (prior.variance + seen.variance);
      const double distance = square(surprise) * precision;
      const double normal =
          distance < 60 ? std::exp(-distance / 2) * std::sqrt(precision / 2 / std::numbers::pi) : 0;
      const double wide = 0.2 / (1 + square(surprise / 2));
      const double stay = (1 - step_chance_[gap]) * normal;
      const double step = step_chance_[gap] * wide;
      const double outlier = outlier_chance_[gap] * wide;
      const double total = stay + step + outlier;

      const double gain = prior.variance * precision;
      const double moved = (stay * gain + step) / total;
      const double spread = (stay * square(gain) + step) / total - square(moved);
      belief = {prior.mean + moved * surprise, moved * seen.variance +
                                                   outlier / total * prior.variance +
                                                   std::max(spread, 0.0) * square(surprise)};
      verdict.steps += step > total / 2 ? step / total : 0;
      likelihood *= total;
      if (likelihood < 1e-200 || likelihood > 1e200) {
        verdict.log_likelihood += std::log(std::exchange(likelihood, 1));
      }
    }
    verdict.log_likelihood += std::log(likelihood);
    return verdict;
  }

  /// The posterior mean of shapes that come with the logs of their priors. What is unknown of the
  /// trend becomes wander.
  Average average(std::vector<std::pair<Shape, double>> shapes) const {
    double best = -1e300;
    for (auto& [shape, score] : shapes) {
      score += judge(shape).log_likelihood;
      best = std::max(best, score);
    }
    Shape sum{0, 0, 0, 0};
    double trend_squares = 0;
    double total = 0;
    for (const auto& [shape, score] : shapes) {
      const double weight = std::exp(score - best);
      total += weight;
      sum.noise_factor += weight * square(shape.noise_factor);
      sum.jitter += weight * shape.jitter;
      sum.trend += weight * shape.trend;
      sum.wander += weight * shape.wander;
      trend_squares += weight * square(shape.trend);
    }
    const double trend_variance = std::max(trend_squares / total - square(sum.trend / total), 0.0);
    return {{std::sqrt(sum.noise_factor / total), sum.jitter / total, sum.trend / total,
             sum.wander / total + trend_variance / 8},
            best + std::log(total)};
  }

 private:
  const MetricSamples* series_;
  double length_;
  std::vector<double> step_chance_;
  std::vector<double> outlier_chance_;
};

std::vector<std::pair<Shape, double>> vary_scatter(Shape shape, const Noise& noise, bool large) {
  std::vector<std::pair<Shape, double>> shapes;
  const double freedom = noise.degrees_of_freedom + 1;
  for (const double factor : noise_factors) {
    const double repeats_say = -freedom * (std::log(factor) + (1 / square(factor) - 1) / 2);
    if (repeats_say < -7) {
      continue;
    }
    for (const Guess& jitter : jitters) {
      shape.noise_factor = factor;
      shape.jitter = jitter.value;
      if ((jitter.value > large_jitter) == large) {
        shapes.emplace_back(shape, repeats_say + std::log(jitter.prior));
      }
    }
  }
  return shapes;
}

std::vector<std::pair<Shape, double>> vary_creep(Shape shape) {
  std::vector<std::pair<Shape, double>> shapes;
  const auto add = [&](double trend, const Guess& wander, double prior) {
    shape.trend = trend;
    shape.wander = square(wander.value) + small_change * std::abs(trend);
    shapes.emplace_back(shape, std::log(prior * wander.prior));
  };
  for (const Guess& wander : wanders) {
    add(0, wander, no_trend);
    for (const Guess& trend : trends) {
      add(trend.value, wander, trend.prior);
      add(-trend.value, wander, trend.prior);
    }
  }
  return shapes;
}

}  // namespace

Priors fit_priors(const LineStatus& line, const MetricSamples& series) {
  // Commits that do not even work are a sign of heavy change.
  const double broken = real(line.failures().size());
  const double usual_steps = 1.9 + 2.2 * broken / (broken + 1);
  Shape shape;
  Priors priors{series.noise.sigma, shape.jitter, usual_steps};
  if (series.gaps() == 0) {
    priors.jitters = {{shape.jitter, 1}};
    return priors;
  }
  const std::vector<double> active = active_commits(line, series);
  const bool learnable = series.nodes.size() >= builds_to_learn_jitter;
  // Steps are counted once the scatter is known, or jitter would pass for many of them.
  const ShapeJudge first_judge(line, series, step_rates(line, series, active, usual_steps));
  const Average calm = first_judge.average(vary_scatter(shape, series.noise, false));
  Average rough = first_judge.average(vary_scatter(shape, series.noise, true));
  shape = learnable && rough.log_evidence > calm.log_evidence ? rough.shape : calm.shape;
  shape = first_judge.average(vary_creep(shape)).shape;
  // Having found few is no reason to look less hard.
  priors.steps = std::max((usual_steps + 2 * first_judge.judge(shape).steps) / 3, usual_steps);
  priors.rate = step_rates(line, series, active, priors.steps);

  const ShapeJudge judge(line, series, priors.rate);
  const Average smooth = judge.average(vary_scatter(shape, series.noise, false));
  rough = judge.average(vary_scatter(shape, series.noise, true));
  constexpr double negligible = -9;  // In nats.
  if (!learnable || smooth.log_evidence - rough.log_evidence > negligible) {
    priors.jitters.push_back({smooth.shape.jitter, 1 - large_jitter_prior});
  }
  if (learnable && rough.log_evidence - smooth.log_evidence > negligible) {
    priors.jitters.push_back({rough.shape.jitter, large_jitter_prior});
  }
  shape = learnable && rough.log_evidence > smooth.log_evidence ? rough.shape : smooth.shape;
  priors.sigma = std::max(series.noise.sigma * shape.noise_factor, least_noise);
  priors.jitter = shape.jitter;
  for (std::size_t gap = 0; gap < series.gaps(); ++gap) {
    priors.series_rate.push_back(series_rate(series, gap));
    priors.creep.push_back(creep_over(shape, series.commits(gap), real(line.last())));
  }
  return priors;
}

}  // namespace culprit::search
