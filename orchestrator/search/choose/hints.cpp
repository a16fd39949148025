#include "search/choose/hints.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace culprit::search {
namespace {

const Node* node_at(const Analysis& analysis, const model::CommitId& commit) {
  const auto index = analysis.trials.graph().find(commit);
  return index ? analysis.samples.find(analysis.trials.subject(*index)) : nullptr;
}

/// Whether what differs between two commits is mostly this change.
bool is_about(const Analysis& analysis, const Change& change, const Node& before,
              const Node& after) {
  const double ratio = analysis.measured(before, after).mean / change.size.mean;
  return ratio > 1 / profiled_size_within && ratio < profiled_size_within;
}

/// The measured commits that have the cell and lack it, and differ in the fewest others.
std::pair<const Node*, const Node*> nearest_around(const Analysis& analysis, const Cell& cell) {
  const std::vector<Node>& nodes = analysis.samples.nodes;
  std::pair<const Node*, const Node*> nearest;
  std::optional<std::size_t> least;
  for (std::size_t before = 0; before < nodes.size(); ++before) {
    for (std::size_t after = 0; after < nodes.size() && !cell.held_by[before]; ++after) {
      if (!cell.held_by[after]) {
        continue;
      }
      const std::size_t distance =
          analysis.trials.graph()
              .between(nodes[before].trial->commit, nodes[after].trial->commit)
              .count();
      if (!least || distance < *least) {
        least = distance;
        nearest = {&nodes[before], &nodes[after]};
      }
    }
  }
  return nearest;
}

}  // namespace

HintWeights::HintWeights(const Trials& trials, const Hints& hints) {
  const SearchGraph& graph = trials.graph();
  const double all =
      hint_trust / (1 - hint_trust) *
      graph.weight(graph.between(*graph.find(hints.before), *graph.find(hints.after)));
  std::vector<std::pair<Index, double>> weights;
  for (const Hint& hint : hints.commits) {
    if (const auto commit = graph.find(hint.commit); commit && hint_trust > 0) {
      weights.emplace_back(*commit, all * hint.share);
    }
  }
  std::ranges::sort(weights);
  for (const auto& [commit, weight] : weights) {
    commits_.push_back(commit);
    before_.push_back(before_.back() + weight);
  }
}

double HintWeights::of(Index first, Index end) const {
  const auto sum_before = [&](Index commit) {
    return before_[static_cast<std::size_t>(std::ranges::lower_bound(commits_, commit) -
                                            commits_.begin())];
  };
  return sum_before(end) - sum_before(first);
}

double HintWeights::of(const CommitSet& commits) const {
  double sum = 0;
  if (!empty()) {
    commits.for_ranges([&](Index first, Index end) { sum += of(first, end); });
  }
  return sum;
}

const Hints* hints_for(const Analysis& analysis, const Change& change) {
  const SearchGraph& graph = analysis.trials.graph();
  const Index commit = analysis.cell(change.places.front()).commits.highest();
  for (const Hints& hints : analysis.trials.record().hints | std::views::reverse) {
    const auto before = graph.find(hints.before);
    const auto after = graph.find(hints.after);
    if (hints.metric == analysis.metric && before && after &&
        graph.contains(*before, commit) != graph.contains(*after, commit)) {
      return &hints;
    }
  }
  return nullptr;
}

std::optional<Task> profile_for(const Analysis& analysis, const Change& change) {
  const Trials& trials = analysis.trials;
  const Cell& cell = analysis.cell(change.places.front());
  const std::optional<double> cost = trials.question().profile_cost;
  const double saved = halvings_saved * std::log2(real(cell.active)) * trials.policy().build_cost;
  if (!cost || cell.direction == 0 ||
      (*cost > 0 &&
       (cell.active < commits_worth_a_profile || 2 * *cost > halvings_saved * saved))) {
    return std::nullopt;
  }
  const auto [before, after] = nearest_around(analysis, cell);
  if (before == nullptr || !before->trial->own_settings || !after->trial->own_settings) {
    return std::nullopt;
  }
  // Profiles that also hold other steps are made again, once this one lies between two commits
  // alone.
  if (const Hints* known = hints_for(analysis, change)) {
    const Node* one = node_at(analysis, known->before);
    const Node* other = node_at(analysis, known->after);
    if (one == nullptr || other == nullptr || is_about(analysis, change, *one, *other) ||
        !is_about(analysis, change, *before, *after)) {
      return std::nullopt;
    }
  }
  return Task{Task::Kind::Profile,
              {before->trial->subject, after->trial->subject},
              "to see where to look",
              analysis.metric};
}

std::vector<model::Suspect> suspects_in(const Analyses& analyses) {
  std::vector<model::Suspect> suspects;
  for (const Analysis& analysis : analyses) {
    for (const StepCandidate& candidate : analysis.candidates) {
      const Hints* hints = candidate.named ? nullptr : hints_for(analysis, *candidate.change);
      const CommitSet& open = analysis.cell(candidate.change->places.front()).commits;
      const std::size_t most = suspects.size() + listed_suspects;
      for (std::size_t i = 0;
           hints != nullptr && i < hints->commits.size() && suspects.size() < most; ++i) {
        const Hint& hint = hints->commits[i];
        if (const auto commit = analysis.trials.graph().find(hint.commit);
            commit && open.contains(*commit)) {
          suspects.push_back(
              {hint.commit, analysis.trials.record().metrics[analysis.metric].name, hint.reason});
        }
      }
    }
  }
  return suspects;
}

}  // namespace culprit::search
