#include "search/infer/analysis.h"

#include <algorithm>
#include <functional>

#include "search/choose/next_move.h"
#include "search/choose/splitting.h"

namespace culprit::search {
namespace {

/// Under the settings of either commit, as long as neither is known to fail with them.
std::optional<Bracket> with_same_settings(const Trials& trials, Index before, Index after) {
  const SearchGraph& graph = trials.graph();
  for (const Index source : {after, before}) {
    const std::size_t settings = graph.settings_of(source);
    const Bracket bracket{{graph.id(before), settings}, {graph.id(after), settings}};
    if (!trials.is_untestable(bracket.before) && !trials.is_untestable(bracket.after)) {
      return bracket;
    }
  }
  return std::nullopt;
}

bool is_useless(const Analysis& analysis, Index commit) {
  const Trial* trial = analysis.trials.find(commit);
  return trial != nullptr && (trial->untestable() ||
                              (trial->works() && analysis.samples.find(trial->subject) == nullptr));
}

/// The nearest commits around a cell that nothing divides any further.
std::optional<Bracket> bracket_around(const Analysis& analysis, const Cell& cell) {
  const SearchGraph& graph = analysis.trials.graph();
  Index after = cell.commits.highest();
  if (is_useless(analysis, after) || !(cell.commits - graph.ancestors(after)).empty()) {
    const auto holder = std::ranges::find(cell.held_by, true) - cell.held_by.begin();
    after = analysis.samples.nodes[holder].trial->commit;
  }
  const auto serves = [&](Index commit) {
    return !cell.commits.contains(commit) && !is_useless(analysis, commit) &&
           (graph.ancestors(commit) & cell.commits).empty();
  };
  for (Index before = after; !graph.parents(before).empty() && graph.range().contains(before);) {
    before = graph.parents(before).front();
    if (serves(before)) {
      return with_same_settings(analysis.trials, before, after);
    }
  }
  return std::nullopt;
}

/// The innermost merge that surely brought the change in, with its first parent.
void fall_back_on_merge(const Analysis& analysis, StepCandidate& candidate) {
  const SearchGraph& graph = analysis.trials.graph();
  const Change& change = *candidate.change;
  for (std::optional<Index> merge = analysis.cell(change.places.front()).commits.highest(); merge;
       merge = graph.merged_by(*merge)) {
    const auto parents = graph.parents(*merge);
    if (parents.size() < 2 || !graph.range().contains(*merge)) {
      continue;
    }
    const CommitSet brought = graph.ancestors(*merge) - graph.ancestors(parents.front());
    double chance = 0;
    for (const Place& place : change.places) {
      chance += std::min(place.chance, analysis.beliefs.nameable[place.cell]) *
                share_in(graph, analysis.cell(place), brought);
    }
    const auto bracket = with_same_settings(analysis.trials, parents.front(), *merge);
    if (bracket && 1 - chance <= analysis.risk) {
      candidate.bracket = bracket;
      candidate.confidence = chance;
      return;
    }
  }
}

/// This check owes nothing to the model of the machine, and so holds when that is wrong.
void judge_pairs(const Analysis& analysis, StepCandidate& candidate) {
  const Node* before =
      candidate.bracket ? analysis.samples.find(candidate.bracket->before) : nullptr;
  const Node* after = before ? analysis.samples.find(candidate.bracket->after) : nullptr;
  candidate.paired = candidate.named = false;
  if (after == nullptr || untried_around_merge(analysis, candidate)) {
    return;
  }
  const Change& change = *candidate.change;
  const Paired paired = compare_in_pairs(analysis.trials, analysis.samples, *before, *after);
  const double own = paired.difference.mean -
                     analysis.others_between(change, before->trial->commit, after->trial->commit);
  const double shown = change.size.mean > 0 ? own : -own;
  candidate.paired = paired.pairs > least_pairs_kept * real(analysis.pairs_to_name()) &&
                     shown > least_errors_shown * std::sqrt(paired.difference.variance);
  // A slow mode that one side met more often moves the mean, but not the good runs.
  if (analysis.pairs_to_name() > 1 && !analysis.samples.drift.moving) {
    const MetricSamples& samples = analysis.samples;
    const double moved = samples.good_quartile(samples.raw[after->trial->artifact]) -
                         samples.good_quartile(samples.raw[before->trial->artifact]);
    candidate.paired = candidate.paired && moved / paired.difference.mean > least_share_in_quartile;
  }
  candidate.named = candidate.paired && 1 - candidate.confidence <= analysis.risk;
}

void find_candidates(Analysis& analysis) {
  for (std::size_t index = 0; index < analysis.beliefs.changes.size(); ++index) {
    const Change& change = analysis.beliefs.changes[index];
    const Place& place = change.places.front();
    const Cell& cell = analysis.cell(place);
    StepCandidate candidate{
        index, &change, analysis.is_regression(cell, place.size),
        std::log1p(analysis.samples.scale.change(std::abs(place.size))) * cell.dilution};
    const double after = analysis.level_after(cell);
    const double blur = analysis.samples.scale.blur(after - place.size, after);
    candidate.rounded = blur > least_named && std::abs(place.size) - blur < least_named;
    if (cell.direction != 0 && place.chance > 0.5 &&
        !best_split(analysis.trials, {.parts = {{&cell.commits}}, .samples = &analysis.samples})) {
      candidate.bracket = bracket_around(analysis, cell);
      candidate.confidence = std::min(place.chance, analysis.beliefs.nameable[place.cell]);
      judge_pairs(analysis, candidate);
    }
    const double from = candidate.bracket ? least_reported : pursue_from;
    const bool likely = change.chance > 0.5 && change.step > from;
    // What is pinned anyway costs little more to name.
    const bool at_hand = 1 - candidate.confidence <= analysis.risk &&
                         (change.step > least_reported || candidate.paired);
    if (!likely && !at_hand) {
      continue;
    }
    if (!candidate.named && !best_move(analysis, candidate)) {
      fall_back_on_merge(analysis, candidate);
      judge_pairs(analysis, candidate);
    }
    analysis.candidates.push_back(candidate);
  }
}

/// Marks the candidates that `only` and `top` leave out.
void apply_limits(const Question& question, Analyses& analyses) {
  std::vector<double> magnitudes = question.rivals;
  for (Analysis& analysis : analyses) {
    for (StepCandidate& candidate : analysis.candidates) {
      candidate.asked = analysis.only_allows(candidate.regression);
      if (candidate.asked && candidate.change->step > 0.5) {
        magnitudes.push_back(candidate.magnitude);
      }
    }
  }
  const std::size_t top = question.policy.top.value_or(0);
  if (top == 0 || magnitudes.size() < top) {
    return;
  }
  std::ranges::sort(magnitudes, std::greater{});
  const double least = magnitudes[top - 1];
  // Of equal steps, only as many are asked for as there is room.
  auto equals =
      std::count(magnitudes.begin(), magnitudes.begin() + static_cast<std::ptrdiff_t>(top), least);
  for (Analysis& analysis : analyses) {
    analysis.least_magnitude = least;
    for (StepCandidate& candidate : analysis.candidates) {
      candidate.asked = candidate.asked && (candidate.magnitude > least ||
                                            (candidate.magnitude == least && equals-- > 0));
    }
  }
}

double risk_for_a_metric(const Trials& trials) {
  const auto searched = std::ranges::count(trials.record().metrics, true, &model::Metric::bisect);
  return (1 - trials.policy().confidence) / std::max(static_cast<double>(searched), 1.0);
}

}  // namespace

Analysis::Analysis(const Trials& tried, std::size_t number)
    : trials(tried),
      metric(number),
      searched(trials.record().metrics[metric].bisect),
      risk(risk_for_a_metric(trials)),
      samples(read_samples(trials, metric, trials.record().metrics[metric])),
      cells(find_cells(trials, samples)),
      beliefs(infer_beliefs(trials, samples, cells)) {
  if (searched) {
    find_candidates(*this);
  }
}

bool Analysis::only_allows(bool regression) const {
  const model::Only only = trials.policy().only;
  return only == model::Only::Everything || regression == (only == model::Only::Regressions);
}

double Analysis::chance_in(const Change& change, const CommitSet& commits) const {
  double chance = 0;
  for (const Place& place : change.places) {
    chance += place.chance * share_in(trials.graph(), cell(place), commits);
  }
  return chance;
}

Gaussian Analysis::measured(const Node& from, const Node& to) const {
  const double variance =
      from.pooled.level.variance + to.pooled.level.variance + 2 * square(beliefs.jitter);
  return {to.pooled.level.mean - from.pooled.level.mean,
          from.trial->artifact == to.trial->artifact ? 0 : variance};
}

double Analysis::others_between(const Change& own, Index before, Index after) const {
  const CommitSet between = trials.graph().ancestors(after) - trials.graph().ancestors(before);
  double sum = 0;
  for (const Change& other : beliefs.changes) {
    if (&other != &own && between.count() > 1) {
      sum += other.size.mean * chance_in(other, between);
    }
  }
  return sum;
}

double Analysis::margin(double variance, double miss) const {
  // Neighbouring commits tell of the scatter as repeats do, though less.
  const double freedom = samples.noise.degrees_of_freedom + 2 + real(samples.nodes.size()) / 2;
  return critical_value(miss, freedom) * std::sqrt(variance);
}

std::size_t Analysis::pairs_to_name() const {
  const auto strays = std::ranges::count_if(samples.artifacts, [](const Samples& runs) {
    if (runs.empty()) {
      return false;
    }
    const auto [low, high] = std::ranges::minmax(runs, {}, &Sample::level);
    return high.level - low.level > stray_distance;
  });
  return pairs_by_strays[std::min<std::size_t>(strays, pairs_by_strays.size() - 1)];
}

Analyses analyse(const Trials& trials) {
  Analyses analyses;
  for (std::size_t metric = 0; metric < trials.record().metrics.size(); ++metric) {
    analyses.emplace_back(trials, metric);
  }
  apply_limits(trials.question(), analyses);
  return analyses;
}

std::optional<Bracket> switch_bracket(const Trials& trials, std::size_t span) {
  const SearchGraph& graph = trials.graph();
  const SettingsSpan& next = graph.spans()[span];
  for (const std::size_t place : {next.first - 1, next.first}) {
    const model::CommitId& commit = graph.id(graph.main_line()[place]);
    const Bracket bracket{{commit, graph.spans()[span - 1].settings}, {commit, next.settings}};
    if (!trials.is_untestable(bracket.before) && !trials.is_untestable(bracket.after)) {
      return bracket;
    }
  }
  return std::nullopt;
}

}  // namespace culprit::search
