#include "search/infer/posterior.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "search/infer/grid.h"

namespace culprit::search {
namespace {

/// A step at the threshold is measured under it half of the time, so "major" begins a little lower.
constexpr double smallest_major = 0.85;

Grid grid_for(const MetricSamples& series) {
  std::vector<double> levels;
  for (std::size_t node = 0; node < series.nodes.size(); ++node) {
    for (const Sample& sample : series.samples(node)) {
      levels.push_back(sample.level);
    }
  }
  return {std::move(levels), series.noise.sigma};
}

/// The likelihood of a node's runs at each level. An outlier is assumed to land just where it
/// misleads most, so no run can outweigh the outlier rate: that keeps a second mode harmless.
Curve likelihood_of(const Samples& samples, const Noise& noise, const Grid& grid) {
  Curve curve(grid.size(), 1);
  const double peak = (1 - noise.outlier_rate) / noise.outlier_rate;
  std::size_t count = 0;
  for (const Sample& sample : samples) {
    const double centre = grid.place(sample.level);
    const double variance = std::max(noise.variance(sample) / square(grid.cell()), 0.3);
    const double reach = 5 * std::sqrt(variance);
    const std::size_t first = rounded(centre - reach);
    const std::size_t end = std::min(rounded(centre + reach) + 1, curve.size());
    // Ratios of neighbouring points of a bell are geometric, which saves an exp() a cell.
    double bell = peak * std::exp(-square(real(first) - centre) / variance / 2);
    double ratio = std::exp((centre - real(first) - 0.5) / variance);
    const double shrink = std::exp(-1 / variance);
    for (std::size_t i = first; i < end; ++i) {
      curve[i] *= 1 + bell;
      bell *= ratio;
      ratio *= shrink;
    }
    if (++count % 8 == 0) {
      normalise(curve);
    }
  }

  return curve;
}

/// The prior of what a gap holds.
struct GapPrior {
  double none;
  double each_way;
  double pair;

  /// It takes two commits to make a pair of steps.
  GapPrior(double rate, double commits)
      : none(std::exp(-rate)), pair(none * square(rate) / 4 * (1 - 1 / commits)) {
    each_way = (1 - none - pair) / 2;
  }
};

/// Sums of a curve over the cells above and below each cell, weighted as the sizes of steps are.
/// That weight is exponential, so each takes one sweep.
class StepKernel {
 public:
  explicit StepKernel(const Grid& grid)
      : decay_(std::exp(-grid.cell() / step_size_scale)),
        least_(std::max<std::size_t>(rounded(smallest_step / grid.cell()), 1)),
        major_(std::max(rounded(smallest_major / grid.cell()), least_)),
        major_share_(std::pow(decay_, real(major_ - least_))),
        above_(grid.size() + major_),
        below_(grid.size() + major_) {}

  void load(const Curve& curve) {
    double up = 0;
    double down = 0;
    for (std::size_t i = 0, j = curve.size() - 1; i < curve.size(); ++i, --j) {
      below_[i + major_] = down = decay_ * down + (1 - decay_) * curve[i];
      above_[j] = up = decay_ * up + (1 - decay_) * curve[j];
    }
  }

  double above(std::size_t i) const { return above_[i + least_]; }
  double below(std::size_t i) const { return below_[i + major_ - least_]; }
  double far_above(std::size_t i) const { return major_share_ * above_[i + major_]; }
  double far_below(std::size_t i) const { return major_share_ * below_[i]; }
  double around(std::size_t i) const { return (above_[i] + below_[i + major_]) / 2; }

  /// Carries the loaded curve across a gap, in either direction.
  void cross(Curve& curve, const GapPrior& prior) const {
    for (std::size_t i = 0; i < curve.size(); ++i) {
      curve[i] =
          prior.none * curve[i] + prior.each_way * (above(i) + below(i)) + prior.pair * around(i);
    }
  }

 private:
  double decay_;
  std::size_t least_;
  std::size_t major_;
  double major_share_;
  Curve above_;
  Curve below_;
};

/// A weight, and the mean cell under it.
struct Moment {
  double weight = 1e-300;
  double sum = 0;

  void add(std::size_t cell, double more) {
    weight += more;
    sum += more * real(cell);
  }
  double mean() const { return sum / weight; }
};

/// One side of a gap, under each thing that the gap may hold.
struct Side {
  Moment none;
  Moment other_above;
  Moment other_below;
  double far_above = 0;
  double far_below = 0;
  double around = 0;
};

Side weigh(const Curve& own, const Curve& other, const StepKernel& from_other) {
  Side side;
  for (std::size_t i = 0; i < own.size(); ++i) {
    side.none.add(i, own[i] * other[i]);
    side.other_above.add(i, own[i] * from_other.above(i));
    side.other_below.add(i, own[i] * from_other.below(i));
    side.far_above += own[i] * from_other.far_above(i);
    side.far_below += own[i] * from_other.far_below(i);
    side.around += own[i] * from_other.around(i);
  }
  return side;
}

GapBelief believe(const Side& before, const Side& after, const GapPrior& prior, double cell) {
  const double total = prior.none * before.none.weight + prior.pair * before.around +
                       prior.each_way * (before.other_above.weight + before.other_below.weight);
  const bool up = before.other_above.weight > before.other_below.weight;
  const Moment& from = up ? before.other_above : before.other_below;
  const Moment& to = up ? after.other_below : after.other_above;
  return {.step = prior.each_way * from.weight / total,
          .major_up = prior.each_way * before.far_above / total,
          .major_down = prior.each_way * before.far_below / total,
          .hidden = prior.pair * before.around / total,
          .size = (to.mean() - from.mean()) * cell,
          .pull_before = (from.mean() - before.none.mean()) * cell,
          .pull_after = (to.mean() - after.none.mean()) * cell,
          .proven = (prior.each_way * from.weight + prior.pair * before.around) / total};
}

double multiply(Curve& curve, const Curve& by) {
  std::ranges::transform(curve, by, curve.begin(), std::multiplies{});
  return normalise(curve);
}

double likeliest_place(const Curve& past, const Curve& future) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < past.size(); ++i) {
    best = past[i] * future[i] > past[best] * future[best] ? i : best;
  }
  Moment near;
  for (std::size_t i = best - std::min<std::size_t>(best, 3); i < std::min(best + 4, past.size());
       ++i) {
    near.add(i, past[i] * future[i]);
  }
  return near.mean();
}

/// `seen` holds each node's likelihood.
Posterior infer_with(const MetricSamples& series, const Priors& priors, double jitter,
                     const Grid& grid, std::vector<Curve> seen) {
  const std::size_t count = seen.size();
  Posterior posterior{std::vector<GapBelief>(count - 1), std::vector<double>(count), jitter};
  const auto creep = [&](std::size_t gap, double direction) {
    return Gaussian{direction * priors.creep[gap].mean / grid.cell(),
                    priors.creep[gap].variance / square(grid.cell())};
  };
  // Where builds jitter much, one commit of a series cannot be told from the next in any case.
  const auto prior_of = [&](std::size_t gap) {
    return GapPrior(priors.rate[gap] + (jitter < large_jitter ? priors.series_rate[gap] : 0),
                    series.commits(gap));
  };
  StepKernel leaps(grid);

  std::vector<Curve> past(count);  // Given a node's own runs and those of all older nodes.
  Curve curve(grid.size(), 1);
  for (std::size_t node = 0; node < count; ++node) {
    blur(seen[node], {0, square(jitter / grid.cell())});
    posterior.log_evidence += multiply(curve, seen[node]);
    past[node] = curve;
    if (node + 1 < count) {
      blur(curve, creep(node, 1));
      leaps.load(curve);
      leaps.cross(curve, prior_of(node));
    }
  }

  posterior.log_evidence += std::log(std::reduce(curve.begin(), curve.end()));

  Curve future(grid.size(), 1);
  for (std::size_t node = count; node-- > 0;) {
    posterior.levels[node] = grid.level(likeliest_place(past[node], future));
    if (node == 0) {
      break;
    }
    const std::size_t gap = node - 1;
    const GapPrior prior = prior_of(gap);
    multiply(future, seen[node]);
    curve = past[gap];
    blur(curve, creep(gap, 1));
    leaps.load(curve);
    const Side after = weigh(future, curve, leaps);
    blur(future, creep(gap, -1));
    leaps.load(future);
    posterior.gaps[gap] = believe(weigh(past[gap], future, leaps), after, prior, grid.cell());
    leaps.cross(future, prior);
  }
  return posterior;
}

/// How much likelier a sceptic finds large jitter, given the belief under small jitter. Jitter
/// passes for steps near the threshold, and mostly for those that fall a little short of it.
double large_jitter_odds(const GapBelief& calm) {
  if (calm.major() < 0.5) {
    return 100;
  }
  return std::abs(calm.size) < 1.6 ? 20 : 1;
}

/// Averages the beliefs under small and large jitter, of which the second has the weight `share`.
GapBelief mix(const GapBelief& a, const GapBelief& b, double share) {
  const auto average = [&](double GapBelief::* field, double weight) {
    return std::lerp(a.*field, b.*field, weight);
  };
  const double odds = large_jitter_odds(a);
  const double wary = odds * share / (odds * share + 1 - share);
  const double step = average(&GapBelief::step, share);
  const double given_step = share * b.step / std::max(step, 1e-300);
  return {.step = step,
          .major_up = average(&GapBelief::major_up, share),
          .major_down = average(&GapBelief::major_down, share),
          .hidden = average(&GapBelief::hidden, share),
          .size = average(&GapBelief::size, given_step),
          .pull_before = average(&GapBelief::pull_before, given_step),
          .pull_after = average(&GapBelief::pull_after, given_step),
          .owed_to_jitter =
              share * (1 - share) * square(a.step - b.step) / std::max(step * (1 - step), 1e-300),
          .proven = average(&GapBelief::proven, wary)};
}

}  // namespace

Posterior infer(const MetricSamples& series, const Priors& priors) {
  if (series.nodes.empty()) {
    return {.jitter = priors.jitter};
  }
  const Grid grid = grid_for(series);
  std::vector<Curve> seen;
  seen.reserve(series.nodes.size());
  for (std::size_t node = 0; node < series.nodes.size(); ++node) {
    seen.push_back(likelihood_of(series.samples(node), series.noise, grid));
  }
  const Guess& low = priors.jitters.front();
  const Guess& high = priors.jitters.back();
  if (priors.jitters.size() == 1) {
    return infer_with(series, priors, low.value, grid, std::move(seen));
  }
  const Posterior calm = infer_with(series, priors, low.value, grid, seen);
  const Posterior rough = infer_with(series, priors, high.value, grid, std::move(seen));
  const double share =
      1 / (1 + low.prior / high.prior * std::exp(calm.log_evidence - rough.log_evidence));
  Posterior posterior = share > 0.5 ? rough : calm;
  for (std::size_t gap = 0; gap < series.gaps(); ++gap) {
    posterior.gaps[gap] = mix(calm.gaps[gap], rough.gaps[gap], share);
  }
  return posterior;
}

}  // namespace culprit::search
