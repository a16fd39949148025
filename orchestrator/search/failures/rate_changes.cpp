#include "search/failures/rate_changes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace culprit::search {
namespace {

using Weights = std::vector<double>;  // By rate.

Weights normalised(Weights weights) {
  const double sum = std::reduce(weights.begin(), weights.end());
  std::ranges::for_each(weights, [&](double& weight) { weight /= sum; });
  return weights;
}

class RateModel {
 public:
  explicit RateModel(double least_change) {
    // Never quite 0 or 1, so that one stray run decides nothing.
    rates_ = {std::min(0.001, least_change / 50), 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.999};
    for (double rate = least_change; rate < 0.015; rate *= 3) {
      rates_.push_back(rate);
    }
    // Most commits never fail.
    usual_.assign(rates_.size(), 1);
    usual_.front() = static_cast<double>(rates_.size());
    usual_ = normalised(usual_);
    for (const double from : rates_) {
      Weights& targets = jumps_.emplace_back(usual_);
      for (std::size_t to = 0; to < rates_.size(); ++to) {
        const auto [low, high] = std::minmax(from, rates_[to]);
        // Rates closer than this take thousands of runs to tell apart.
        const bool distinct = high - low >= 0.75 * least_change && high >= 1.95 * low;
        targets[to] *= distinct ? 1 : 0;
      }
      if (std::ranges::max(targets) > 0) {
        targets = normalised(targets);
      }
    }
  }

  std::size_t size() const { return rates_.size(); }
  double rate(std::size_t index) const { return rates_[index]; }
  const Weights& usual() const { return usual_; }

  double transition(std::size_t from, std::size_t to, double prior) const {
    return from == to ? 1 - prior : prior * jumps_[from][to];
  }

  /// `weights` times the likelihood of `count`.
  Weights given(Weights weights, const model::FailureCount& count) const {
    Weights logs;
    for (const double rate : rates_) {
      logs.push_back(static_cast<double>(count.failed) * std::log(rate) +
                     static_cast<double>(count.runs - count.failed) * std::log1p(-rate));
    }
    // The floor keeps a product of zeros from arising where the model does not fit.
    constexpr double least_log = -200;
    const double best = std::ranges::max(logs);
    for (std::size_t i = 0; i < size(); ++i) {
      weights[i] *= std::exp(std::max(least_log, logs[i] - best));
    }
    return normalised(weights);
  }

 private:
  std::vector<double> rates_;
  Weights usual_;
  std::vector<Weights> jumps_;  ///< By rate: where a change from it leads.
};

}  // namespace

std::vector<RateGap> rate_changes(const std::vector<model::FailureCount>& counts,
                                  const std::vector<double>& priors, double least_change) {
  const RateModel model(least_change);
  std::vector<Weights> up_to{model.given(model.usual(), counts.front())};
  for (std::size_t gap = 0; gap < priors.size(); ++gap) {
    Weights next(model.size());
    for (std::size_t from = 0; from < model.size(); ++from) {
      for (std::size_t to = 0; to < model.size(); ++to) {
        next[to] += up_to.back()[from] * model.transition(from, to, priors[gap]);
      }
    }
    up_to.push_back(model.given(next, counts[gap + 1]));
  }

  std::vector<RateGap> gaps(priors.size());
  Weights beyond(model.size(), 1);
  for (std::size_t gap = priors.size(); gap-- > 0;) {
    const Weights after = model.given(beyond, counts[gap + 1]);
    RateGap& belief = gaps[gap];
    double all = 0;
    for (std::size_t from = 0; from < model.size(); ++from) {
      beyond[from] = 0;
      for (std::size_t to = 0; to < model.size(); ++to) {
        const double onward = model.transition(from, to, priors[gap]) * after[to];
        const double joint = up_to[gap][from] * onward;
        beyond[from] += onward;
        all += joint;
        if (from != to) {
          belief.chance[model.rate(to) > model.rate(from) ? Up : Down] += joint;
          belief.high_rate += joint * std::max(model.rate(from), model.rate(to));
        }
      }
    }
    const double changed = belief.chance[Up] + belief.chance[Down];
    belief = {{belief.chance[Up] / all, belief.chance[Down] / all},
              changed > 0 ? belief.high_rate / changed : 1};
  }
  return gaps;
}

}  // namespace culprit::search
