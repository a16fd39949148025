#include "search/choose/next_move.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace culprit::search {
namespace {

/// Runs in one block: several where a single one says little.
std::size_t block_runs(const Analysis& analysis, double size) {
  return std::clamp<std::size_t>(rounded(square(analysis.samples.noise.sigma / size)), 1,
                                 longest_block);
}

std::size_t runs_of(const Analysis& analysis, const Node& node) {
  return analysis.trials.attempts(node.trial->artifact).all();
}

bool may_repeat(const Analysis& analysis, const Node& node) {
  if (!analysis.samples.noise.exact()) {
    return runs_of(analysis, node) < most_runs;
  }
  return real(analysis.samples.of(node).size()) > node.pooled.inliers + 0.5 &&
         runs_of(analysis, node) < most_disagreeing_runs;
}

/// A repeat of the node that is worth most. An exact figure is only repeated `to_name` a commit, as
/// all that is left to learn is that it was no outlier.
std::optional<Move> best_repeat(const Analysis& analysis, const std::vector<double>& worth,
                                double size, bool to_name = false) {
  std::optional<Move> best;
  for (std::size_t i = 0; i < worth.size(); ++i) {
    const Node& node = analysis.samples.nodes[i];
    const bool allowed =
        may_repeat(analysis, node) || (to_name && runs_of(analysis, node) < most_exact_runs);
    if (allowed && (!best || worth[i] > best->worth)) {
      best = {{node.trial->subject}, block_runs(analysis, size), worth[i]};
    }
  }
  return best;
}

/// Divides a cell, and does so where the survey would have to anyway.
SplitRequest request_for(const Analysis& analysis, const Cell& cell) {
  const std::size_t pieces = std::max<std::size_t>(survey_pieces(analysis, cell), 2);
  return {.parts = {{&cell.commits}},
          .aim = std::floor(real(pieces) / 2) / real(pieces),
          .samples = &analysis.samples};
}

/// A cut that the survey needs anyway, if one also divides the hinted weight about evenly.
std::optional<SplitRequest> survey_along(const Analysis& analysis, const Cell& cell,
                                         const HintWeights& hints) {
  const SearchGraph& graph = analysis.trials.graph();
  const std::size_t pieces = std::min(survey_pieces(analysis, cell), most_survey_cuts_tried);
  std::optional<SplitRequest> best;
  double least = most_uneven_survey_cut;
  SplitRequest request = request_for(analysis, cell);
  for (std::size_t cut = 1; cut < pieces; ++cut) {
    request.aim = real(cut) / real(pieces);
    if (const auto split = best_split(analysis.trials, request)) {
      const CommitSet inside = cell.commits & graph.ancestors(split->commit);
      const double uneven = std::abs(
          ((graph.weight(inside) + hints.of(inside)) / (cell.weight + hints.of(cell.commits))) -
          0.5);
      if (uneven < least) {
        least = uneven;
        best = request;
      }
    }
  }
  return best;
}

/// Whether two places of a change put the measured commits on the same sides of it, but for a few.
/// If not, other changes make up the difference, and a commit that lies between the two places
/// tells nothing.
bool predict_alike(const Analysis& analysis, const Place& one, const Place& other) {
  const bool reversed = (one.size > 0) != (other.size > 0);
  const std::vector<bool>& ones = analysis.cell(one).held_by;
  const std::vector<bool>& others = analysis.cell(other).held_by;
  std::size_t disputed = 0;
  for (std::size_t node = 0; node < ones.size(); ++node) {
    disputed += (ones[node] != others[node]) != reversed ? 1 : 0;
  }
  return disputed <= most_disputed;
}

SplitRequest request_for(const Analysis& analysis, const Change& change) {
  const Place& likeliest = change.places.front();
  const Cell& first = analysis.cell(likeliest);
  const Hints* hints = hints_for(analysis, change);
  HintWeights weights = hints != nullptr ? HintWeights(analysis.trials, *hints) : HintWeights();
  if (first.direction != 0 && survey_pieces(analysis, first) > 1) {
    if (auto request = weights.empty() ? std::optional(request_for(analysis, first))
                                       : survey_along(analysis, first, weights)) {
      return *request;
    }
  }
  const auto is_open = [&](const Place& place) { return analysis.cell(place).direction != 0; };
  const auto open = std::ranges::find_if(change.places, is_open);
  SplitRequest request{.samples = &analysis.samples, .hints = std::move(weights)};
  for (const Place& place : change.places) {
    if (place.chance > likeliest.chance * analysis.risk / 2 &&
        (open == change.places.end() || predict_alike(analysis, *open, place))) {
      request.parts.push_back({&analysis.cell(place).commits, place.chance,
                               (place.size > 0) != (likeliest.size > 0), is_open(place)});
    }
  }
  return request;
}

/// The most that a new build tells for its cost. `tells` is given the squared distance, in standard
/// errors, at which some runs of it would see a change of `size`.
template <typename Tells>
double worth_of_build(const Analysis& analysis, const Gaussian& size, double cost, Tells tells) {
  const double blur = square(analysis.beliefs.jitter) + size.variance / 4;
  double best = 0;
  for (double runs = 1; runs <= real(2 * longest_block); runs *= 2) {
    const double separation =
        square(size.mean) / (square(analysis.samples.noise.sigma) / runs + blur);
    best = std::max(best, tells(separation) / (runs + cost));
  }
  return best;
}

/// Places on different branches may each be down to one commit, and still not be told apart. The
/// commits around them do that, such as the merge base of diverged ends.
std::optional<Move> border_move(const Analysis& analysis, const Change& change) {
  const Trials& trials = analysis.trials;
  for (const Place& place : change.places) {
    const Cell& cell = analysis.cell(place);
    const auto parents = trials.graph().parents(cell.commits.lowest());
    if (place.chance < analysis.risk || cell.direction == 0 || parents.empty()) {
      continue;
    }
    for (const Index commit : {parents.front(), cell.commits.highest()}) {
      const bool allowed =
          !trials.policy().stop_at_merges || trials.graph().place_on_main_line(commit);
      if (allowed && !trials.is_tried(trials.subject(commit))) {
        return Move{{trials.subject(commit)},
                    block_runs(analysis, change.size.mean),
                    change.entropy / (trials.policy().build_cost + runs_of_a_new_build)};
      }
    }
  }
  return std::nullopt;
}

std::optional<Move> split_move(const Analysis& analysis, const Change& change) {
  if (is_hopeless(analysis, change.size.mean)) {
    return std::nullopt;
  }
  const SplitRequest request = request_for(analysis, change);
  const auto split = best_split(analysis.trials, request);
  if (!split) {
    return border_move(analysis, change);
  }
  const double size = std::max(std::abs(change.size.mean), 1.0);
  const double cost = split->built ? 0 : analysis.trials.build_cost_of(split->commit);
  const double worth =
      worth_of_build(analysis, {size, change.size.variance}, cost, [&](double separation) {
        const double share = split->share;
        return saturating(share * (1 - share) * separation / 2, entropy(share));
      });
  return Move{{analysis.trials.subject(split->commit)},
              block_runs(analysis, size),
              worth * square(change.chance),
              request};
}

/// A bisection that keeps going one way may be running after a bad figure of its far edge, or after
/// a change in the machine's speed. One run of that edge tells.
std::optional<Move> edge_move(const Analysis& analysis, const Change& change) {
  const MetricSamples& samples = analysis.samples;
  const Cell& cell = analysis.cell(change.places.front());
  if (samples.noise.exact() || samples.nodes.size() <= turns_one_way) {
    return std::nullopt;
  }
  const auto first_run = [&](std::size_t node) {
    return samples.of(samples.nodes[node]).front().run;
  };
  std::vector<std::size_t> latest(samples.nodes.size());
  std::iota(latest.begin(), latest.end(), 0);
  std::ranges::stable_sort(latest, std::greater{}, first_run);
  latest.resize(turns_one_way);
  const bool side = cell.held_by[latest.front()];
  if (std::ranges::any_of(latest, [&](std::size_t node) { return cell.held_by[node] != side; })) {
    return std::nullopt;
  }
  const Node* edge = nullptr;
  for (std::size_t node = 0; node < samples.nodes.size(); ++node) {
    const Index commit = samples.nodes[node].trial->commit;
    const bool before = analysis.trials.graph().contains(cell.commits.highest(), commit);
    if (side ? before && !cell.held_by[node] : cell.held_by[node] && edge == nullptr) {
      edge = &samples.nodes[node];
    }
  }
  if (edge == nullptr || samples.of(*edge).back().run > first_run(latest.back()) ||
      !may_repeat(analysis, *edge)) {
    return std::nullopt;
  }
  return Move{{edge->trial->subject}};
}

/// Interleaved runs of the two commits around a step.
std::optional<Move> pair_move(const Analysis& analysis, const StepCandidate& candidate) {
  if (const auto missing = untried_around_merge(analysis, candidate)) {
    return Move{{*missing}, block_runs(analysis, candidate.change->size.mean)};
  }
  const auto [before, after] = *candidate.bracket;
  const auto has_runs_left = [&](const Subject& subject) {
    const Node* node = analysis.samples.find(subject);
    return !node || may_repeat(analysis, *node) || runs_of(analysis, *node) < most_exact_runs;
  };
  // A reference build has many runs for other reasons, so one side with runs to spare is enough.
  if (!has_runs_left(before) && !has_runs_left(after)) {
    return std::nullopt;
  }
  for (const Subject& subject : {before, after}) {
    if (analysis.trials.is_tried(subject) && !analysis.samples.find(subject)) {
      return std::nullopt;
    }
  }
  const Node* one = analysis.samples.find(before);
  const Node* other = analysis.samples.find(after);
  // An exact figure that comes out the same after the other commit's run is as good as a pair.
  if (one != nullptr && other != nullptr && analysis.samples.noise.exact()) {
    const Samples& ones = analysis.samples.of(*one);
    const Samples& others = analysis.samples.of(*other);
    if (ones.back().run < others.front().run || others.back().run < ones.front().run) {
      return Move{{ones.back().run < others.front().run ? before : after}};
    }
  }
  return Move{{before, after},
              std::max(block_runs(analysis, candidate.change->size.mean),
                       std::min<std::size_t>(analysis.pairs_to_name(), 2))};
}

/// Where a step may be the jitter of a few builds, it is other builds that have to tell.
std::optional<Move> jitter_move(const Analysis& analysis, const StepCandidate& candidate) {
  const Node* before = analysis.samples.find(candidate.bracket->before);
  const Node* after = analysis.samples.find(candidate.bracket->after);
  if (!before || !after) {
    return std::nullopt;
  }
  if (analysis.samples.distinct_builds() < builds_to_learn_jitter) {
    return analysis.samples.noise.exact() ? std::nullopt : pair_move(analysis, candidate);
  }
  const auto variance = [](const Node& node) { return node.pooled.level.variance; };
  const Node& vaguer = variance(*before) > variance(*after) ? *before : *after;
  const Node& vaguest = *std::ranges::min_element(
      analysis.samples.nodes, {}, [&](const Node& node) { return runs_of(analysis, node); });
  // Each of the two counts as much as several others.
  if (may_repeat(analysis, vaguer) && variance(vaguer) > square(bracket_error) &&
      runs_of(analysis, vaguer) < bracket_share * runs_of(analysis, vaguest)) {
    return Move{{vaguer.trial->subject}};
  }
  if (may_repeat(analysis, vaguest) && runs_of(analysis, vaguest) < longest_block &&
      variance(vaguest) > square(neighbour_error)) {
    return Move{{vaguest.trial->subject}};
  }
  const SearchGraph& graph = analysis.trials.graph();
  Index earlier = *graph.find(candidate.bracket->before.commit);
  Index later = *graph.find(candidate.bracket->after.commit);
  for (std::size_t distance = 0; distance < neighbours_against_jitter; ++distance) {
    earlier = graph.range().contains(earlier) && !graph.parents(earlier).empty()
                  ? graph.parents(earlier).front()
                  : earlier;
    later += later + 1 < graph.chain_end(later) ? 1 : 0;
    for (const Index commit : {earlier, later}) {
      if (!analysis.trials.is_tried(analysis.trials.subject(commit))) {
        return Move{{analysis.trials.subject(commit)}, block_runs(analysis, 1)};
      }
    }
  }
  return std::nullopt;
}

/// What doubts are worth beside a step that is the only one named, as a share of the usual.
double worth_beside(const Analysis& analysis, const Change& step) {
  const std::vector<Gaussian>& levels = analysis.beliefs.levels;
  const std::vector<std::size_t>& line = analysis.samples.main_line;
  const double rest = levels[line.back()].mean - levels[line.front()].mean -
                      step.size.mean * analysis.cell(step.places.front()).direction;
  // If the step could be jitter, it is the further builds that would show that.
  return std::lerp(std::abs(rest) < least_named ? worth_beside_one_step : worth_beside_creep, 1,
                   likeness_to_jitter(step.size.mean));
}

/// The chance of a missed step that makes one run worth its cost.
double price_of_a_run(const Analysis& analysis) {
  const model::Policy& policy = analysis.trials.policy();
  double worth = doubt_worth *
                 (analysis.trials.graph().last_position() <= short_range ? short_range_worth : 1);
  if (std::ranges::count_if(analysis.candidates, &StepCandidate::named) == 1) {
    worth *= worth_beside(
        analysis, *std::ranges::find_if(analysis.candidates, &StepCandidate::named)->change);
  }
  const double runs = std::max(runs_of_a_new_build, analysis.runs_to_tell(1, risk_of_a_new_build));
  return (1 - policy.confidence) / worth / (policy.build_cost + runs);
}

double weight_of(const Analysis& analysis, const Doubt& doubt) {
  return doubt.change && !analysis.samples.noise.exact() ? worth_of_seen_doubt : 1;
}

std::optional<Move> split_against(const Analysis& analysis, const Doubt& doubt) {
  // A commit in the middle of a step lies half of it from where it would without.
  const double size = std::max(std::abs(doubt.size), 1.0);
  const Cell& cell = analysis.cells.all[doubt.cell];
  const double cost = analysis.trials.build_cost_at(real(cell.count) / 2);
  double worth = worth_of_build(analysis, {size, 0}, cost, [&](double separation) {
    return doubt.plain * share_settled(separation / 4) +
           doubt.masked * share_settled(separation) / 2;
  });
  worth *= weight_of(analysis, doubt);
  if (!doubt.splits || worth <= price_of_a_run(analysis)) {
    return std::nullopt;
  }
  const Change* change = doubt.change ? &analysis.beliefs.changes[*doubt.change] : nullptr;
  const bool earlier = change != nullptr && analysis.cell(change->places.front()).direction == 0;
  const SplitRequest request =
      earlier ? request_for(analysis, *change) : request_for(analysis, cell);
  const auto split = best_split(analysis.trials, request);
  if (!split || worth * split->works <= price_of_a_run(analysis)) {
    return std::nullopt;
  }
  return Move{{analysis.trials.subject(split->commit)}, block_runs(analysis, size), worth, request};
}

}  // namespace

bool is_hopeless(const Analysis& analysis, double size) {
  return analysis.runs_to_tell(std::max(std::abs(size), 1.0), analysis.risk) > real(most_runs);
}

std::optional<Subject> untried_around_merge(const Analysis& analysis,
                                            const StepCandidate& candidate) {
  const Trials& trials = analysis.trials;
  const SearchGraph& graph = trials.graph();
  const Cell& cell = analysis.cell(candidate.change->places.front());
  const auto parents = graph.parents(cell.commits.highest());
  if (!cell.is_merge || trials.policy().stop_at_merges) {
    return std::nullopt;
  }
  for (const Index parent : parents.subspan(1)) {
    // With a merge base left out, two steps can pass for one that both parents have.
    std::vector<Index> around = graph.merge_bases(parents.front(), parent);
    around.insert(around.begin(), parent);
    for (const Index commit : around) {
      if (graph.borders_range(commit) && !trials.is_tried(trials.subject(commit))) {
        return trials.subject(commit);
      }
    }
  }
  return std::nullopt;
}

bool is_open(const Analysis& analysis, const StepCandidate& candidate) {
  return !candidate.named ||
         1 - candidate.change->places.front().chance > analysis.risk * aimed_risk_share;
}

std::optional<Move> best_move(const Analysis& analysis, const StepCandidate& candidate) {
  if (!is_open(analysis, candidate)) {
    return std::nullopt;
  }
  const Change& change = *candidate.change;
  const Place& likeliest = change.places.front();
  if (candidate.bracket && !candidate.paired &&
      std::max(likeliest.chance, candidate.confidence) > pair_from) {
    return pair_move(analysis, candidate);
  }
  auto best = best_repeat(analysis, change.repeat_information, change.size.mean,
                          candidate.paired && !candidate.named);
  if (best && best->worth * patience <= change.entropy) {
    best.reset();
  }
  if (candidate.bracket && !candidate.named &&
      1 - likeliest.nameable < (1 - candidate.confidence) / 2) {
    const auto against_jitter = jitter_move(analysis, candidate);
    return against_jitter || 1 - likeliest.nameable < analysis.risk * aimed_risk_share
               ? against_jitter
               : best;
  }
  auto split = candidate.named ? std::nullopt : split_move(analysis, change);
  if (!split || (best && best->worth >= split->worth)) {
    return best;
  }
  auto edge = edge_move(analysis, change);
  return edge ? edge : split;
}

bool is_asked(const Analysis& analysis, const Doubt& doubt) {
  const double magnitude = std::log1p(analysis.samples.scale.change(std::abs(doubt.size)));
  const bool regression = analysis.is_regression(analysis.cells.all[doubt.cell], doubt.size);
  const bool bisected = doubt.change && std::ranges::count(analysis.candidates, *doubt.change,
                                                           &StepCandidate::index) > 0;
  return !bisected && magnitude >= analysis.least_magnitude &&
         (analysis.only_allows(regression) || doubt.masked > doubt.plain);
}

std::vector<Move> moves_against_doubts(const Analysis& analysis) {
  std::vector<Move> moves;
  if (is_hopeless(analysis, 1)) {
    return moves;
  }
  std::vector<double> worth(analysis.samples.nodes.size());
  for (const Doubt& doubt : analysis.beliefs.doubts) {
    if (!is_asked(analysis, doubt)) {
      continue;
    }
    for (std::size_t node = 0; node < worth.size(); ++node) {
      worth[node] += weight_of(analysis, doubt) * doubt.plain * doubt.settled_by_repeat[node];
    }
    if (auto move = split_against(analysis, doubt)) {
      moves.push_back(std::move(*move));
    }
  }
  for (std::size_t slot = 0;
       slot <= analysis.trials.record().pending.size() + analysis.trials.policy().slots; ++slot) {
    auto repeat = best_repeat(analysis, worth, 1);
    if (!repeat || repeat->worth <= price_of_a_run(analysis)) {
      break;
    }
    *std::ranges::find(worth, repeat->worth) = 0;
    moves.push_back(std::move(*repeat));
  }
  std::ranges::stable_sort(moves, std::greater{}, &Move::worth);
  return moves;
}

std::size_t survey_pieces(const Analysis& analysis, const Cell& cell) {
  const Trials& trials = analysis.trials;
  const SearchGraph& graph = trials.graph();
  const double spacing =
      trials.survey_spacing() * std::max(square(analysis.least_magnitude / rare_magnitude), 1.0);
  const std::size_t pieces = rounded(std::ceil(cell.weight / spacing - 1e-9));
  if (pieces < 2 || cell.direction == 0 ||
      graph.position(cell.commits.highest()) > trials.surveyed_until()) {
    return 1;
  }
  const auto failed = std::ranges::count_if(trials.all(), [&](const Trial& trial) {
    return trial.untestable() && cell.commits.contains(trial.commit);
  });
  // It takes two commits that matter for steps to cancel.
  return cell.active < 2 || std::cmp_greater(failed, pieces + 1) ? 1 : pieces;
}

std::vector<Move> survey_moves(const Analysis& analysis) {
  std::vector<Move> moves;
  for (const Cell& cell : analysis.cells.all) {
    if (survey_pieces(analysis, cell) > 1) {
      moves.push_back({.worth = cell.weight, .split = request_for(analysis, cell)});
    }
  }
  std::ranges::stable_sort(moves, std::greater{}, &Move::worth);
  return moves;
}

}  // namespace culprit::search
