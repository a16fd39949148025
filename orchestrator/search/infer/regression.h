#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <Eigen/Core>

#include "search/stats/numbers.h"

namespace culprit::search {

/// One thing that a column of a regression may hold: an effect with a normal size.
struct Option {
  enum class Kind { Step, Lessened, Masked, Other };
  double log_odds = 0;  ///< Against the column's holding nothing, before the evidence.
  Gaussian size;
  Kind kind = Kind::Other;
};

/// A column, with the option that it is taken to hold.
struct Effect {
  Eigen::Index column = 0;
  Option option;
};

/// Bayesian linear regression in which most columns hold nothing. Sizes are integrated out, so a
/// set of effects has an exact likelihood; which set is best is found by local search.
class Regression {
 public:
  /// What the values say of every column, once some effects are allowed for.
  struct Given {
    Eigen::VectorXd precision;  ///< Of each column's size.
    Eigen::VectorXd pull;       ///< Its least-squares size, times that precision.
    Eigen::MatrixXd explained;  ///< A square root of what the effects take from all precisions.
    double log_posterior = 0;   ///< Of the effects, up to a constant that depends on nothing.

    /// The log of the posterior odds that the column holds the option as well.
    double log_odds(Eigen::Index column, const Option& option) const;
    Gaussian size(Eigen::Index column, const Option& option) const;
    /// No option can gain more than this over its prior odds.
    double most_gain(Eigen::Index column) const {
      return square(pull[column]) / precision[column] / 2;
    }
  };

  /// `covariance` is that of the values without any effect; `options` is by column.
  Regression(const Eigen::VectorXd& values, const Eigen::MatrixXd& covariance,
             const Eigen::MatrixXd& columns, std::vector<std::vector<Option>> options);

  Eigen::Index columns() const { return pull_.size(); }
  const std::vector<Option>& options(Eigen::Index column) const {
    return options_[static_cast<std::size_t>(column)];
  }

  /// The same, but that the column can hold nothing.
  Regression without(Eigen::Index column) const;

  Given given(const std::vector<Effect>& effects) const;
  /// How far a unit of size in the columns, by these weights, pulls on each column.
  Eigen::VectorXd coupling(const Given& given, const Eigen::VectorXd& weights) const;
  Eigen::VectorXd coupling(const Given& given, Eigen::Index column) const;

  /// The likeliest effects. Those that show only together are looked for among the first
  /// `paired_columns`.
  std::vector<Effect> best_effects(Eigen::Index paired_columns) const;

 private:
  std::optional<Effect> best_addition(const std::vector<Effect>& effects) const;
  std::vector<Effect> with_best_pair(std::vector<Effect> effects, Eigen::Index among) const;
  void climb(std::vector<Effect>& effects) const;

  std::vector<std::vector<Option>> options_;
  Eigen::VectorXd best_log_odds_;  ///< By column, of its options.
  Eigen::MatrixXd coupling_;
  Eigen::VectorXd pull_;
  double log_likelihood_ = 0;
};

}  // namespace culprit::search
