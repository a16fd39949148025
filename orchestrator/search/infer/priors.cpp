#include "search/infer/priors.h"

#include <algorithm>
#include <span>
#include <utility>

namespace culprit::search {
namespace {

void add_options(std::vector<Option>& options, double odds, std::span<const SizeClass> sizes,
                 Option::Kind kind = Option::Kind::Other) {
  for (const SizeClass& size : odds > 0 ? sizes : sizes.first(0)) {
    options.push_back({std::log(odds * size.share), {size.mean, square(size.deviation)}, kind});
  }
}

}  // namespace

Priors::Priors(const Trials& trials, const MetricSamples& samples, const Cells& cells)
    : trials_(&trials),
      samples_(&samples),
      cells_(&cells),
      commits_(real(trials.graph().last_position())) {
  const auto nodes = std::ssize(samples.nodes);
  const auto count = std::ssize(cells.all);
  values_.resize(nodes);
  twins_.resize(nodes, nodes);
  fixed_.resize(nodes, nodes);
  for (Eigen::Index i = 0; i < nodes; ++i) {
    const Node& node = samples.nodes[i];
    values_[i] = node.pooled.level.mean - samples.nodes.front().pooled.level.mean;
    for (Eigen::Index j = 0; j < nodes; ++j) {
      const Node& other = samples.nodes[j];
      twins_(j, i) = node.trial->artifact == other.trial->artifact ? 1 : 0;
      fixed_(j, i) = twins_(j, i) * node.pooled.level.variance +
                     (node.zone == other.zone ? square(unknown_deviation) : 0);
    }
    fixed_(i, i) += square(twin_deviation);
  }
  Eigen::MatrixXd held(nodes, count);
  const double most_trend = largest_creep / trend_sizes[0].mean;
  weights_.resize(count);
  trend_share_.resize(count);
  for (Eigen::Index j = 0; j < count; ++j) {
    const Cell& cell = cells.all[j];
    for (Eigen::Index i = 0; i < nodes; ++i) {
      held(i, j) = cell.held_by[i] ? 1 : 0;
    }
    // However few commits matter, each creeps only so far.
    const double creeping = real(cell.active) + hint_doubt * real(cell.count - cell.active);
    weights_[j] = std::min(cell.weight, creeping * std::max(commits_ * most_trend, 1.0));
    trend_share_[j] = cell.direction == 0 ? 0 : weights_[j] * std::min(1 / commits_, most_trend);
  }
  const Eigen::MatrixXd weighted = held * weights_.cwiseSqrt().asDiagonal();
  const Eigen::MatrixXd turned = weighted.transpose();
  overlap_ = turned.transpose() * turned;
  columns_.resize(nodes, count + nodes + 1);
  columns_ << held, twins_, held * trend_share_;
}

double Priors::step_odds(const Cell& cell, double steps) const {
  const SearchGraph& graph = trials_->graph();
  double odds = std::min(steps * cell.weight / commits_, most_steps_a_commit * real(cell.count));
  if (cell.direction == 0) {
    return std::min(odds, steps);
  }
  for (const model::CommitId& id : trials_->question().suspects) {
    const auto suspect = graph.find(id);
    odds += suspect && cell.commits.contains(*suspect) ? suspect_odds : 0;
  }
  const model::Position position = graph.position(cell.commits.lowest());
  if (position > trials_->surveyed_until()) {
    odds = std::min(odds, steps_a_night);
  }
  if (const auto tip = trials_->previous_tip(); tip && position > *tip) {
    odds = std::max(odds, steps_a_night * real(cell.count) / (commits_ - real(*tip)));
  }
  return odds;
}

std::vector<Option> Priors::cell_options(const Cell& cell, const Background& background) const {
  const double steps = step_odds(cell, background.steps);
  const double small = std::min(
      background.small_changes * cell.weight / std::max(commits_, commits_of_a_background) +
          background.small_changes * small_series_share,
      1.0);
  const double masked = steps * (1 - 1 / std::max(real(cell.active), 1.0));
  const std::array lessened{SizeClass{0.5, lessened_size, lessened_deviation},
                            SizeClass{0.5, -lessened_size, lessened_deviation}};
  std::vector<Option> options;
  add_options(options, steps + series_odds(cell), step_sizes, Option::Kind::Step);
  add_options(options, small, {&small_change_size, 1});
  add_options(options, lessening_share * masked * small, lessened, Option::Kind::Lessened);
  add_options(options, cancelling_share * masked * steps, {&cancelled_step_size, 1},
              Option::Kind::Masked);
  return options;
}

/// Each run that agrees with a node's level makes it less likely that they all mislead.
double Priors::outlier_odds(std::size_t node) const {
  const Node& own = samples_->nodes[node];
  const auto index = static_cast<Eigen::Index>(node);
  if (twins_.col(index).head(index).sum() > 0) {
    return 0;
  }
  const double majority = std::max(2 * own.pooled.inliers - real(samples_->of(own).size()), 1.0);
  const double rate = samples_->noise.outlier_rate;
  return outlier_caution * std::pow(rate / (1 - rate), majority);
}

LevelModel Priors::model(const Background& background) const {
  std::vector<std::vector<Option>> options;
  std::vector<double> steps;
  std::vector<double> credit;
  options.reserve(static_cast<std::size_t>(columns_.cols()));
  for (const Cell& cell : cells_->all) {
    options.push_back(cell_options(cell, background));
    steps.push_back(step_odds(cell, background.steps));
    const double usual = backgrounds[0].steps;
    credit.push_back(
        std::log(background.steps / usual * (step_odds(cell, usual) + series_odds(cell)) /
                 (steps.back() + series_odds(cell))));
  }
  for (std::size_t node = 0; node < samples_->nodes.size(); ++node) {
    add_options(options.emplace_back(), outlier_odds(node), outlier_sizes);
  }
  add_options(options.emplace_back(), background.trend_odds, trend_sizes);
  double log_prior = std::log(background.prior);
  for (const auto& column : options) {
    double odds = 0;
    for (const Option& option : column) {
      odds += std::exp(option.log_odds);
    }
    log_prior -= std::log1p(odds);
  }
  const double per_commit = std::min(square(background.wander) / commits_, square(largest_creep));
  Eigen::VectorXd wander = Eigen::VectorXd::Zero(columns_.cols());
  wander.head(weights_.size()) = per_commit * weights_;
  return {{values_, fixed_ + square(background.jitter) * twins_ + per_commit * overlap_, columns_,
           std::move(options)},
          wander,
          trend_share_,
          std::move(steps),
          std::move(credit),
          log_prior};
}

}  // namespace culprit::search
