#include "search/infer/beliefs.h"

#include <algorithm>
#include <memory>
#include <numbers>
#include <utility>

#include "search/infer/priors.h"

namespace culprit::search {
namespace {

constexpr double negligible = 1e-6;
constexpr double slightest_doubt = 1e-4;

/// A chance, and the mean size under it.
struct Mass {
  double chance = 0;
  double moment = 0;

  double size() const { return chance > 0 ? moment / chance : 0; }
  Mass operator+(const Mass& other) const { return {chance + other.chance, moment + other.moment}; }
  Mass operator-(const Mass& other) const { return {chance - other.chance, moment - other.moment}; }
  Mass operator*(double factor) const { return {chance * factor, moment * factor}; }
};

/// The part of a normal size that lies beyond `bound`, which may be negative, as seen from zero.
Mass beyond(const Gaussian& size, double bound) {
  const double deviation = std::copysign(std::sqrt(size.variance), bound);
  const double z = (bound - size.mean) / deviation;
  const double chance = std::erfc(z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return {chance, chance * size.mean + deviation * density};
}

/// What a column may hold. Each mass is a part of the one before.
struct Contents {
  Eigen::Index column = 0;
  Mass any;
  Mass nameable;
  Mass step;
  double masked = 0;  ///< Apart from `step`.

  Contents operator*(double factor) const {
    return {column, any * factor, nameable * factor, step * factor, masked * factor};
  }
};

/// The columns to which one effect could move.
struct Alternatives {
  Regression::Given others;
  std::vector<Contents> columns;  ///< Likeliest first.
  double nothing = 0;
};

/// An effect at a merge can stand in for several on its branches, to which no single move leads.
std::vector<Effect> likeliest_effects(const Regression& regression, std::span<const Cell> cells) {
  std::vector<Effect> best = regression.best_effects(std::ssize(cells));
  for (const auto& [column, option] : std::vector(best)) {
    if (column < std::ssize(cells) && cells[column].is_merge) {
      best = std::ranges::max(
          best, regression.without(column).best_effects(std::ssize(cells)), {},
          [&](const auto& effects) { return regression.given(effects).log_posterior; });
    }
  }
  return best;
}

/// The likeliest effects under one background, and their near rivals.
class Fit {
 public:
  Fit(const Cells& cells, const Priors& priors, const Background& kind)
      : background(kind),
        model(priors.model(kind)),
        effects(likeliest_effects(model.regression, cells.all)),
        given(model.regression.given(effects)),
        log_evidence(model.log_prior + given.log_posterior),
        cells_(cells.all) {
    for (Eigen::Index column = 0; column < model.regression.columns(); ++column) {
      double& odds = odds_of_more_.emplace_back();
      for (const Option& option : model.regression.options(column)) {
        odds += is_taken(column, effects.size()) ? 0 : std::exp(given.log_odds(column, option));
      }
      log_evidence += std::log1p(odds);
    }
    for (std::size_t effect = 0; effect < effects.size(); ++effect) {
      add_alternatives(effect);
      if (const auto& [column, option] = effects[effect]; option.kind == Option::Kind::Step) {
        log_evidence += model.rate_credit[column];
      }
    }
  }

  bool is_taken(Eigen::Index column, std::size_t except) const {
    const auto found = std::ranges::find(effects, column, &Effect::column);
    return found != effects.end() && found - effects.begin() != static_cast<std::ptrdiff_t>(except);
  }

  /// In odds against the column's holding nothing, divided by exp(`log_scale`).
  Contents contents(const Regression::Given& others, Eigen::Index column, double log_scale) const {
    Contents result{column};
    const bool is_cell = column < std::ssize(cells_);
    const double unit =
        std::copysign(is_cell ? 1 / cells_[column].dilution : 1, others.pull[column]);
    for (const Option& option : model.regression.options(column)) {
      const double odds = std::exp(others.log_odds(column, option) - log_scale);
      if (odds > negligible) {
        const Gaussian size = others.size(column, option);
        const Mass step = option.kind == Option::Kind::Lessened
                              ? Mass{1, size.mean} * odds
                              : beyond(size, unit * least_step) * odds;
        result.any = result.any + Mass{1, size.mean} * odds;
        result.nameable = result.nameable + beyond(size, unit * least_named) * odds;
        result.step = result.step + step;
        result.masked += option.kind == Option::Kind::Masked ? odds - step.chance : 0;
      }
    }
    return result;
  }

  Background background;
  LevelModel model;
  std::vector<Effect> effects;
  Regression::Given given;
  double log_evidence;
  std::vector<Alternatives> alternatives;  ///< By effect.

 private:
  void add_alternatives(std::size_t effect) {
    std::vector<Effect> rest = effects;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(effect));
    Alternatives found{model.regression.given(rest)};
    const double own = found.others.log_odds(effects[effect].column, effects[effect].option);
    double total = found.nothing = std::exp(-own);
    for (Eigen::Index column = 0; column < model.regression.columns(); ++column) {
      if (found.others.most_gain(column) - own > std::log(negligible) &&
          !is_taken(column, effect)) {
        // A column is a rival only as far as it gains by this effect's absence.
        const Contents held = contents(found.others, column, own);
        if (const double gain = held.any.chance - found.nothing * odds_of_more_[column]; gain > 0) {
          found.columns.push_back(held * (gain / held.any.chance));
          total += gain;
        }
      }
    }
    found.nothing /= total;
    for (Contents& held : found.columns) {
      held = held * (1 / total);
    }
    std::ranges::stable_sort(found.columns, std::greater{},
                             [](const Contents& held) { return held.any.chance; });
    log_evidence += std::log(total);
    alternatives.push_back(std::move(found));
  }

  std::span<const Cell> cells_;
  std::vector<double> odds_of_more_;  ///< By column: that it holds an effect besides these.
};

/// Turns the best fit into beliefs.
class BeliefWriter {
 public:
  BeliefWriter(const MetricSamples& samples, const Cells& cells, const Fit& fit)
      : samples_(&samples),
        cells_(cells.all),
        fit_(&fit),
        first_node_(std::ssize(cells.all)),
        nodes_(std::ssize(samples.nodes)),
        run_variance_(nodes_),
        next_run_variance_(nodes_) {
    for (Eigen::Index node = 0; node < nodes_; ++node) {
      const double own = run_variance_[node] = samples.nodes[node].pooled.level.variance;
      next_run_variance_[node] =
          square(samples.noise.sigma) +
          std::max(own - square(own) * fit.given.precision[first_node_ + node], 0.0);
    }
  }

  Beliefs write() {
    beliefs_.jitter = fit_->background.jitter;
    beliefs_.outlier.resize(samples_->nodes.size());
    beliefs_.steps = fit_->background.steps;
    beliefs_.step_odds = fit_->model.step_odds;
    for (std::size_t effect = 0; effect < fit_->effects.size(); ++effect) {
      add_effect(effect);
    }
    for (Eigen::Index column = 0; column < first_node_; ++column) {
      if (!fit_->is_taken(column, fit_->effects.size())) {
        add_absent(column);
      }
    }
    add_pair_doubts();
    add_levels();
    return std::move(beliefs_);
  }

 private:
  /// By node: how far its true level moves for each unit of size that the column holds.
  Eigen::ArrayXd shifts(const Regression::Given& others, Eigen::Index column) const {
    Eigen::ArrayXd result =
        run_variance_ *
        fit_->model.regression.coupling(others, column).segment(first_node_, nodes_).array();
    if (column >= first_node_ && column < first_node_ + nodes_) {
      result[column - first_node_] -= 1;
    }
    return result;
  }

  void add_effect(std::size_t effect) {
    const Alternatives& rivals = fit_->alternatives[effect];
    Change change;
    for (const Contents& held : rivals.columns) {
      if (held.column < first_node_) {
        const auto cell = static_cast<std::size_t>(held.column);
        change.places.push_back({cell, held.any.chance, held.nameable.chance,
                                 held.step.chance + held.masked, held.any.size()});
        change.chance += held.any.chance;
        change.step += cells_[cell].direction == 0 ? 0 : change.places.back().step;
        add_doubt(rivals.others, held, beliefs_.changes.size());
      } else if (held.column < first_node_ + nodes_) {
        beliefs_.outlier[held.column - first_node_] += held.any.chance;
      }
    }
    if (!change.places.empty()) {
      const Place& likeliest = change.places.front();
      change.size = {likeliest.size,
                     1 / (rivals.others.precision[static_cast<Eigen::Index>(likeliest.cell)] +
                          1 / square(unknown_deviation))};
      weigh_repeats(rivals, change);
      beliefs_.changes.push_back(std::move(change));
    }
  }

  /// A run tells most where the rival readings disagree most on its value.
  void weigh_repeats(const Alternatives& rivals, Change& change) const {
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(nodes_);
    Eigen::ArrayXd squares = sum;
    const auto surprise = [](double chance) { return chance > 0 ? -chance * std::log(chance) : 0; };
    change.entropy = surprise(rivals.nothing);
    for (const Contents& held : rivals.columns) {
      const Eigen::ArrayXd shift = shifts(rivals.others, held.column);
      for (const Mass& part : {held.nameable, held.any - held.nameable}) {
        if (part.chance > negligible) {
          sum += part.moment * shift;
          squares += part.moment * part.size() * shift.square();
          change.entropy += surprise(part.chance);
        }
      }
    }
    for (Eigen::Index node = 0; node < nodes_; ++node) {
      const double spread = std::max(squares[node] - square(sum[node]), 0.0);
      change.repeat_information.push_back(
          saturating(spread / next_run_variance_[node] / 2, change.entropy));
    }
  }

  void add_absent(Eigen::Index column) {
    const Contents odds = fit_->contents(fit_->given, column, 0);
    add_doubt(fit_->given, odds * (1 / (1 + odds.any.chance)), std::nullopt);
  }

  void add_doubt(const Regression::Given& others, const Contents& held,
                 std::optional<std::size_t> change) {
    const auto cell = static_cast<std::size_t>(held.column);
    if (cells_[cell].direction == 0 || held.step.chance + held.masked < slightest_doubt) {
      return;
    }
    const double otherwise =
        (held.any - held.step).moment / std::max(1 - held.step.chance, negligible);
    Doubt doubt{cell, change, held.step.chance, held.masked, held.step.size()};
    settle(doubt, shifts(others, held.column) * (held.step.size() - otherwise));
    beliefs_.doubts.push_back(std::move(doubt));
  }

  /// Two steps that cancel show only in the nodes between them, and so not one at a time.
  void add_pair_doubts() {
    const Regression& regression = fit_->model.regression;
    const Regression::Given& given = fit_->given;
    Regression::Given pair{Eigen::VectorXd(1), Eigen::VectorXd(1)};
    const auto open = [&](Eigen::Index cell) {
      return cells_[cell].direction != 0 && !fit_->is_taken(cell, fit_->effects.size());
    };
    for (Eigen::Index one = 0; one < first_node_; ++one) {
      const Eigen::VectorXd shared = regression.coupling(given, one);
      Doubt doubt{.cell = static_cast<std::size_t>(one), .splits = false};
      Eigen::Index likeliest = 0;
      double most = 0;
      for (Eigen::Index other = 0; other < one && open(one); ++other) {
        pair.precision[0] =
            std::max(given.precision[one] + given.precision[other] - 2 * shared[other], negligible);
        pair.pull[0] = given.pull[one] - given.pull[other];
        const double prior =
            cancelling_apart * fit_->model.step_odds[one] * fit_->model.step_odds[other];
        if (pair.most_gain(0) < 1 || !open(other)) {
          continue;
        }
        const Option option{0,
                            {std::copysign(cancelling_step_size.mean, pair.pull[0]),
                             square(cancelling_step_size.deviation)}};
        const double odds = prior * std::exp(pair.log_odds(0, option));
        doubt.plain += odds;
        if (odds > most) {
          most = odds;
          likeliest = other;
          doubt.size = std::max(std::abs(pair.size(0, option).mean), 1.0);
        }
      }
      if (doubt.plain > slightest_doubt) {
        doubt.plain /= 1 + doubt.plain;
        settle(doubt, (shifts(given, one) - shifts(given, likeliest)) * doubt.size);
        beliefs_.doubts.push_back(std::move(doubt));
      }
    }
  }

  /// `shift` is by node: how far its true level is from the fit's, if the doubt is right.
  void settle(Doubt& doubt, const Eigen::ArrayXd& shift) const {
    for (Eigen::Index node = 0; node < nodes_; ++node) {
      doubt.settled_by_repeat.push_back(
          share_settled(square(shift[node]) / next_run_variance_[node]));
    }
  }

  void add_levels() {
    for (Eigen::Index node = 0; node < nodes_; ++node) {
      const Eigen::Index column = first_node_ + node;
      double own = run_variance_[node] + square(fit_->background.jitter);
      double level = samples_->nodes[node].pooled.level.mean;
      if (const auto odd = std::ranges::find(fit_->effects, column, &Effect::column);
          odd != fit_->effects.end()) {
        own += odd->option.size.variance;
      }
      level -= own * fit_->given.pull[column];
      beliefs_.levels.push_back(
          {level, std::max(own - square(own) * fit_->given.precision[column], 0.0)});
    }
  }

  const MetricSamples* samples_;
  std::span<const Cell> cells_;
  const Fit* fit_;
  Eigen::Index first_node_;
  Eigen::Index nodes_;
  Eigen::ArrayXd run_variance_;
  Eigen::ArrayXd next_run_variance_;
  Beliefs beliefs_;
};

/// A cell that lies only partly in the commits gives that share of its change, and some doubt.
Gaussian sum_of_changes(const SearchGraph& graph, std::span<const Cell> cells, const Fit& fit,
                        const CommitSet& commits) {
  Eigen::VectorXd shares = Eigen::VectorXd::Zero(fit.model.regression.columns());
  for (Eigen::Index cell = 0; cell < std::ssize(cells); ++cell) {
    shares[cell] = share_in(graph, cells[cell], commits);
  }
  shares[shares.size() - 1] = shares.head(std::ssize(cells)).dot(fit.model.trend_share);
  Eigen::VectorXd means = Eigen::VectorXd::Zero(shares.size());
  Eigen::VectorXd variances = fit.model.wander;
  for (const auto& [column, option] : fit.effects) {
    means[column] = option.size.mean;
    variances[column] += option.size.variance;
  }
  means += variances.cwiseProduct(fit.given.pull);
  const Eigen::VectorXd weights = variances.cwiseProduct(shares);
  const double known = weights.dot(fit.model.regression.coupling(fit.given, weights));
  Gaussian sum{shares.dot(means), std::max(weights.dot(shares) - known, 0.0)};
  for (Eigen::Index cell = 0; cell < std::ssize(cells); ++cell) {
    sum.variance +=
        shares[cell] * (1 - shares[cell]) * (square(means[cell]) + fit.model.wander[cell]);
  }
  return sum;
}

/// By background; null for those that were not worth fitting.
using Fits = std::vector<std::shared_ptr<const Fit>>;

/// The chance of a change to name in the cell, and that of the same change lying anywhere.
std::pair<double, double> nameable_in(const Fit& fit, Eigen::Index cell, Eigen::Index cells) {
  double here = 0;
  double anywhere = 0;
  for (const Alternatives& rivals : fit.alternatives) {
    const auto own = std::ranges::find(rivals.columns, cell, &Contents::column);
    if (own != rivals.columns.end() && own->any.chance > 1 / patience) {
      here += own->nameable.chance;
      for (const Contents& held : rivals.columns) {
        anywhere += held.column < cells ? held.nameable.chance : 0;
      }
    }
  }
  return {std::min(here, 1.0), std::min(anywhere, 1.0)};
}

/// A search for steps ends at the largest jitter among many builds, which passes for a step near
/// the threshold. Next to a larger step of the same kind, no such choice was made.
double caution_about(const Change& change, const Beliefs& beliefs, const Cells& cells) {
  const auto commit = [&](const Change& one) {
    return cells.all[one.places.front().cell].commits.highest();
  };
  const bool in_series = std::ranges::any_of(beliefs.changes, [&](const Change& other) {
    const auto [first, last] = std::minmax({commit(change), commit(other)});
    return last - first <= 2 && other.size.mean / change.size.mean > 1;
  });
  return std::pow(jitter_caution, in_series ? 0 : likeness_to_jitter(change.size.mean));
}

/// Somebody who expects large jitter has to grant that there is a change, though not just where.
double nameable_over(const Fits& fits, double best, std::size_t cell, Eigen::Index cells,
                     double caution, double selection) {
  Mass plain;
  Mass wary;
  for (const auto& fit : fits) {
    if (fit) {
      const double weight = std::exp(fit->log_evidence - best);
      const auto [here, anywhere] = nameable_in(*fit, static_cast<Eigen::Index>(cell), cells);
      plain = plain + Mass{1, here} * weight;
      wary =
          wary + (fit->background.jitter > large_jitter
                      ? Mass{1, anywhere / std::lerp(selection, 1, anywhere)} * caution * selection
                      : Mass{1, anywhere}) *
                     weight;
    }
  }
  return std::min(plain.size(), wary.size());
}

/// For each cell, the chance that it holds a step that is already pursued.
std::vector<double> known_chances(const Cells& cells, const Beliefs& beliefs) {
  std::vector<double> known(cells.all.size());
  for (const Change& change : beliefs.changes) {
    for (const Place& place : change.places) {
      known[place.cell] += change.step > pursue_from ? place.chance : 0;
    }
  }
  return known;
}

/// What one background explains away, another may doubt.
void mix_doubts(const MetricSamples& samples, const Cells& cells, const Fits& fits, const Fit& best,
                Beliefs& beliefs) {
  double total = 0;
  for (const auto& fit : fits) {
    total += fit ? std::exp(fit->log_evidence - best.log_evidence) : 0;
  }
  const std::vector<double> known = known_chances(cells, beliefs);
  std::vector<Doubt> others;
  double own = 1;
  for (const auto& fit : fits) {
    const double weight =
        fit && fit.get() != &best ? std::exp(fit->log_evidence - best.log_evidence) / total : 0;
    if (weight < least_background) {
      continue;
    }
    own -= weight;
    for (Doubt& doubt : BeliefWriter(samples, cells, *fit).write().doubts) {
      if (known[doubt.cell] < least_reported) {
        doubt.change.reset();
        doubt.plain *= weight;
        doubt.masked *= weight;
        others.push_back(std::move(doubt));
      }
    }
  }
  for (Doubt& doubt : beliefs.doubts) {
    doubt.plain *= own;
    doubt.masked *= own;
  }
  for (Doubt& other : others) {
    const auto same = std::ranges::find_if(beliefs.doubts, [&](const Doubt& doubt) {
      return doubt.cell == other.cell && !doubt.change && doubt.splits == other.splits;
    });
    if (same == beliefs.doubts.end()) {
      beliefs.doubts.push_back(std::move(other));
      continue;
    }
    const double share = other.plain / std::max(same->plain + other.plain, negligible);
    for (std::size_t node = 0; node < samples.nodes.size(); ++node) {
      same->settled_by_repeat[node] =
          std::lerp(same->settled_by_repeat[node], other.settled_by_repeat[node], share);
    }
    same->plain += other.plain;
    same->masked += other.masked;
  }
}

}  // namespace

bool same_size(double one, double other) {
  return std::abs(one - other) < same_size_within * std::max(std::abs(one), std::abs(other));
}

double likeness_to_jitter(double size) {
  return std::clamp((beyond_jitter - std::abs(size)) / (beyond_jitter - like_jitter), 0.0, 1.0);
}

Beliefs infer_beliefs(const Trials& trials, const MetricSamples& samples, const Cells& cells) {
  if (samples.nodes.empty()) {
    return {.steps = backgrounds[0].steps};
  }
  const Priors priors(trials, samples, cells);
  Fits fits(backgrounds.size());
  std::shared_ptr<const Fit> best;
  const bool jitter_is_learnable = samples.distinct_builds() >= builds_to_learn_jitter;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const Background& background = backgrounds[i];
    const auto& milder = fits[background.milder];
    const bool learnable = !background.hides_steps || jitter_is_learnable;
    const bool promising =
        background.milder == 0 ||
        (milder && milder->log_evidence >
                       fits[milder->background.milder]->log_evidence - hopeless_background);
    if (learnable && promising) {
      fits[i] = std::make_shared<Fit>(cells, priors, background);
      best = !best || fits[i]->log_evidence > best->log_evidence ? fits[i] : best;
    }
  }
  Beliefs beliefs = BeliefWriter(samples, cells, *best).write();
  mix_doubts(samples, cells, fits, *best, beliefs);
  beliefs.nameable.resize(cells.all.size());
  for (const Change& change : beliefs.changes) {
    const double caution = caution_about(change, beliefs, cells);
    const bool selected = std::abs(change.size.mean) < largest_by_jitter &&
                          std::ranges::any_of(
                              beliefs.changes,
                              [&](const Change& other) {
                                return &other != &change && std::abs(other.size.mean) < least_step;
                              });
    for (const Place& place : change.places) {
      beliefs.nameable[place.cell] =
          std::max(beliefs.nameable[place.cell],
                   nameable_over(fits, best->log_evidence, place.cell, std::ssize(cells.all),
                                 caution, selected ? selection_caution : 1));
    }
  }
  beliefs.sum_over = [&graph = trials.graph(), all = std::span(cells.all),
                      best](const CommitSet& commits) {
    return sum_of_changes(graph, all, *best, commits);
  };
  return beliefs;
}

}  // namespace culprit::search
