#include "search/findings/creep.h"

#include <algorithm>
#include <span>

namespace culprit::search {
namespace {

/// Adds the widest swing among the nodes, and those on either side of it.
void add_swings(const Analysis& analysis, std::span<const std::size_t> nodes,
                std::vector<Creep>& creeps) {
  const std::vector<Gaussian>& levels = analysis.beliefs.levels;
  const auto [low, high] =
      std::ranges::minmax_element(nodes, {}, [&](std::size_t node) { return levels[node].mean; });
  const double swing = levels[*high].mean - levels[*low].mean;
  if (swing < 1 || swing < analysis.margin(levels[*high].variance + levels[*low].variance,
                                           analysis.risk * aimed_risk_share)) {
    return;
  }
  const auto first = std::min(low, high);
  const auto last = std::max(low, high);
  Creep creep{*first, *last};
  if (const MetricSamples& samples = analysis.samples; samples.drift.moving) {
    const Paired paired =
        compare_in_pairs(analysis.trials, samples, samples.nodes[*low], samples.nodes[*high]);
    creep.certain =
        paired.pairs > 2 * least_pairs_kept &&
        paired.difference.mean >
            std::max(swing / 2, analysis.margin(paired.difference.variance, analysis.risk));
  }
  add_swings(analysis, {nodes.begin(), first + 1}, creeps);
  creeps.push_back(creep);
  add_swings(analysis, {last, nodes.end()}, creeps);
}

bool may_step_between(const Analysis& analysis, const Node& one, const Node& other) {
  const CommitSet between = analysis.trials.graph().between(one.trial->commit, other.trial->commit);
  return one.zone != other.zone ||
         std::ranges::any_of(analysis.candidates, [&](const StepCandidate& candidate) {
           return analysis.chance_in(*candidate.change, between) > least_reported;
         });
}

}  // namespace

std::vector<Creep> find_creeps(const Analysis& analysis) {
  const std::span line(analysis.samples.main_line);
  std::vector<Creep> creeps;
  std::size_t first = 0;
  for (std::size_t next = 1; analysis.searched && next <= line.size(); ++next) {
    if (next == line.size() || may_step_between(analysis, analysis.samples.nodes[line[next - 1]],
                                                analysis.samples.nodes[line[next]])) {
      add_swings(analysis, line.subspan(first, next - first), creeps);
      first = next;
    }
  }
  return creeps;
}

}  // namespace culprit::search
