#include "search/infer/regression.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <Eigen/Cholesky>

#include "search/tuning.h"

namespace culprit::search {
namespace {

constexpr double least_precision = 1e-9;
constexpr double rounding = 1e-6;
/// A bound on loops that gain with every round, and end long before it.
constexpr int most_rounds = 50;

bool holds(const std::vector<Effect>& effects, Eigen::Index column) {
  return std::ranges::find(effects, column, &Effect::column) != effects.end();
}

}  // namespace

double Regression::Given::log_odds(Eigen::Index column, const Option& option) const {
  const auto [mean, variance] = option.size;
  const double rest = pull[column] - precision[column] * mean;
  const double widening = 1 + variance * precision[column];
  return option.log_odds + mean * (pull[column] + rest) / 2 +
         (variance * square(rest) / widening - std::log(widening)) / 2;
}

Gaussian Regression::Given::size(Eigen::Index column, const Option& option) const {
  const double variance = 1 / (precision[column] + 1 / option.size.variance);
  return {variance * (pull[column] + option.size.mean / option.size.variance), variance};
}

Regression::Regression(const Eigen::VectorXd& values, const Eigen::MatrixXd& covariance,
                       const Eigen::MatrixXd& columns, std::vector<std::vector<Option>> options)
    : options_(std::move(options)), best_log_odds_(columns.cols()) {
  const Eigen::LLT<Eigen::MatrixXd> factor(covariance);
  Eigen::MatrixXd white(columns.rows(), columns.cols() + 1);
  white << columns, values;
  factor.matrixL().solveInPlace(white);
  const Eigen::MatrixXd products = white.transpose() * white;
  const Eigen::Index count = columns.cols();
  coupling_ = products.topLeftCorner(count, count);
  pull_ = products.col(count).head(count);
  log_likelihood_ = -products(count, count) / 2 - factor.matrixLLT().diagonal().array().log().sum();
  best_log_odds_.fill(-std::numeric_limits<double>::infinity());
  for (Eigen::Index column = 0; column < count; ++column) {
    for (const Option& option : this->options(column)) {
      best_log_odds_[column] = std::max(best_log_odds_[column], option.log_odds);
    }
  }
}

Regression Regression::without(Eigen::Index column) const {
  Regression rest = *this;
  rest.options_[column].clear();
  rest.best_log_odds_[column] = -std::numeric_limits<double>::infinity();
  return rest;
}

// Each effect is one step of a Cholesky factoring.
Regression::Given Regression::given(const std::vector<Effect>& effects) const {
  Given result{coupling_.diagonal(), pull_, Eigen::MatrixXd(columns(), std::ssize(effects)),
               log_likelihood_};
  Eigen::Index done = 0;
  for (const auto& [column, option] : effects) {
    auto root = result.explained.col(done);
    root = coupling_.col(column);
    for (Eigen::Index earlier = 0; earlier < done; ++earlier) {
      root -= result.explained(column, earlier) * result.explained.col(earlier);
    }
    result.precision[column] = std::max(result.precision[column], least_precision);
    result.log_posterior += result.log_odds(column, option);
    const Gaussian size = result.size(column, option);
    result.pull -= size.mean * root;
    root *= std::sqrt(size.variance);
    result.precision -= root.cwiseAbs2();
    ++done;
  }
  result.precision = result.precision.cwiseMax(least_precision);
  return result;
}

Eigen::VectorXd Regression::coupling(const Given& given, const Eigen::VectorXd& weights) const {
  return coupling_ * weights - given.explained * (given.explained.transpose() * weights);
}

Eigen::VectorXd Regression::coupling(const Given& given, Eigen::Index column) const {
  Eigen::VectorXd result = coupling_.col(column);
  const auto shares = given.explained.row(column);
  for (Eigen::Index effect = 0; effect < given.explained.cols(); ++effect) {
    result -= shares[effect] * given.explained.col(effect);
  }
  return result;
}

std::optional<Effect> Regression::best_addition(const std::vector<Effect>& effects) const {
  const Given rest = given(effects);
  std::optional<Effect> best;
  double most = 0;
  for (Eigen::Index column = 0; column < columns(); ++column) {
    if (best_log_odds_[column] + rest.most_gain(column) <= most || holds(effects, column)) {
      continue;
    }
    for (const Option& option : options(column)) {
      const double gain = rest.log_odds(column, option);
      if (gain > most + rounding) {
        most = gain;
        best = {column, option};
      }
    }
  }
  return best;
}

/// Adds effects, and moves or drops each in turn, for as long as that gains.
void Regression::climb(std::vector<Effect>& effects) const {
  bool changed = true;
  for (int round = 0; changed && round < most_rounds; ++round) {
    while (const auto more = best_addition(effects)) {
      effects.push_back(*more);
    }
    changed = false;
    for (std::size_t turns = effects.size(); turns > 0; --turns) {
      const Eigen::Index column = effects.front().column;
      effects.erase(effects.begin());
      const auto better = best_addition(effects);
      changed = changed || !better || better->column != column;
      if (better) {
        effects.push_back(*better);
      }
    }
  }
}

/// Two steps that undo each other gain nothing one at a time. Returns nothing if no pair gains.
std::vector<Effect> Regression::with_best_pair(std::vector<Effect> effects,
                                               Eigen::Index among) const {
  constexpr double variance = 9;  // Of a size, for this first look.
  const Given rest = given(effects);
  std::vector<Effect> best;
  double most = 0;
  for (Eigen::Index one = 0; one < among; ++one) {
    if (holds(effects, one)) {
      continue;
    }
    const Eigen::VectorXd shared = coupling(rest, one);
    const double own = rest.precision[one] + 1 / variance;
    const double first = best_log_odds_[one] + square(rest.pull[one]) / own / 2;
    for (Eigen::Index other = 0; other < one; ++other) {
      const double left = rest.precision[other] + 1 / variance - square(shared[other]) / own;
      const double pull = rest.pull[other] - shared[other] * rest.pull[one] / own;
      const double gain = first + best_log_odds_[other] + square(pull) / left / 2;
      if (gain > most && !holds(effects, other)) {
        most = gain;
        best = {{one, {.size = {0, variance}}}, {other, {.size = {0, variance}}}};
      }
    }
  }
  if (!best.empty()) {
    best.insert(best.end(), effects.begin(), effects.end());
  }
  return best;
}

std::vector<Effect> Regression::best_effects(Eigen::Index paired_columns) const {
  std::vector<Effect> best;
  climb(best);
  const auto try_from = [&](std::vector<Effect> start) {
    if (start.empty()) {
      return false;
    }
    climb(start);
    const bool gains = given(start).log_posterior > given(best).log_posterior + rounding;
    best = gains ? start : best;
    return gains;
  };
  const auto try_pair = [&](const std::vector<Effect>& start) {
    return try_from(with_best_pair(start, paired_columns));
  };
  // The other columns can stand in for such a pair, so it is also looked for without them. Or they
  // stand in for one effect, which shows only once the size of another is free to change.
  const auto with_free_sizes = [](std::vector<Effect> effects) {
    for (Effect& effect : effects) {
      effect.option.size = {0, square(unknown_deviation)};
    }
    return effects;
  };
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<Effect> paired = best;
    const bool others =
        std::erase_if(paired, [&](const Effect& one) { return one.column >= paired_columns; }) > 0;
    if (!try_pair(best) && !(others && (try_pair(paired) || try_from(with_free_sizes(paired))))) {
      break;
    }
  }
  return best;
}

}  // namespace culprit::search
