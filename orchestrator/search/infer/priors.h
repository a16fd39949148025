#pragma once

#include <vector>

#include "search/infer/cells.h"
#include "search/infer/regression.h"

namespace culprit::search {

/// The regression of one metric's levels under one background. Its columns are the cells, then one
/// for each node's being an outlier, and last the trend.
struct LevelModel {
  Regression regression;
  Eigen::VectorXd wander;         ///< By column: the variance that it has without an effect.
  Eigen::VectorXd trend_share;    ///< By cell.
  std::vector<double> step_odds;  ///< By cell.
  /// By cell, in nats. A step in a short cell owes its odds to odds_of_a_series, which are the
  /// same under every background; yet it speaks for those with many steps as any other step does.
  std::vector<double> rate_credit;
  double log_prior = 0;  ///< Of the background, and of there being no effect at all.
};

/// What is the same under every background.
class Priors {
 public:
  Priors(const Trials& trials, const MetricSamples& samples, const Cells& cells);

  LevelModel model(const Background& background) const;

 private:
  double step_odds(const Cell& cell, double steps) const;
  static double series_odds(const Cell& cell) { return cell.direction == 0 ? 0 : odds_of_a_series; }
  std::vector<Option> cell_options(const Cell& cell, const Background& background) const;
  double outlier_odds(std::size_t node) const;

  const Trials* trials_;
  const MetricSamples* samples_;
  const Cells* cells_;
  double commits_;
  Eigen::VectorXd values_;
  Eigen::MatrixXd columns_;
  Eigen::VectorXd weights_;  ///< By cell.
  Eigen::VectorXd trend_share_;
  Eigen::MatrixXd fixed_;    ///< The covariance from the runs' noise and the unknown offsets.
  Eigen::MatrixXd twins_;    ///< 1 for nodes with the same artifact.
  Eigen::MatrixXd overlap_;  ///< The weight of the commits that two nodes both contain.
};

}  // namespace culprit::search
