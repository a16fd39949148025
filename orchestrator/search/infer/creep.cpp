#include "search/infer/creep.h"

#include <algorithm>

namespace culprit::search {
namespace {

/// Adds the widest swing among the nodes `first` to `last`, and those on either side of it.
void add_swings(const LineStatus& line, const Analysis& analysis, std::size_t first,
                std::size_t last, std::vector<Creep>& creeps) {
  const auto& levels = analysis.smoothed;
  std::size_t lowest = first;
  std::size_t highest = first;
  for (std::size_t node = first; node <= last; ++node) {
    lowest = levels[node].mean < levels[lowest].mean ? node : lowest;
    highest = levels[node].mean > levels[highest].mean ? node : highest;
  }
  const double swing = levels[highest].mean - levels[lowest].mean;
  if (swing < 1 || swing < analysis.margin(levels[highest].variance + levels[lowest].variance,
                                           analysis.risks.aim)) {
    return;
  }
  Creep creep{std::min(lowest, highest), std::max(lowest, highest)};
  if (analysis.series.drift.moving) {
    const Paired paired = compare_in_pairs(line, analysis.series, lowest, highest);
    creep.certain =
        paired.pairs > 1.4 &&
        paired.difference.mean > std::max(swing / 2, 3 * std::sqrt(paired.difference.variance));
  }
  add_swings(line, analysis, first, creep.from, creeps);
  creeps.push_back(creep);
  add_swings(line, analysis, creep.to, last, creeps);
}

}  // namespace

std::vector<Creep> find_creeps(const LineStatus& line, const Analysis& analysis) {
  std::vector<Creep> creeps;
  if (!analysis.searched || analysis.series.gaps() == 0) {
    return creeps;
  }
  std::size_t first = 0;
  for (const StepCandidate& lead : analysis.leads) {
    if (!lead.named && lead.chance < 0.2) {
      continue;
    }
    const bool sharp = analysis.posterior.gaps[lead.likeliest].step > 0.9;
    add_swings(line, analysis, first, sharp ? lead.likeliest : lead.first, creeps);
    first = (sharp ? lead.likeliest : lead.last) + 1;
  }
  add_swings(line, analysis, first, analysis.series.gaps(), creeps);
  return creeps;
}

}  // namespace culprit::search
