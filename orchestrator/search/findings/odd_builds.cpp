#include "search/findings/odd_builds.h"

#include <algorithm>
#include <numeric>

#include "model/mapped.h"
#include "search/check_tuning.h"

namespace culprit::search {
namespace {

/// The odds, before any build, that a step of the cell `own` lies in `other` instead. They are far
/// higher where that makes one change of two, or none, as when the other undoes it.
double odds_of_moving(const Analysis& analysis, const Place& own, std::size_t other, bool vary) {
  const std::vector<double>& odds = analysis.beliefs.step_odds;
  double sum =
      (vary ? chance_of_a_fitting_size : chance_of_a_like_size) * odds[other] / odds[own.cell];
  for (const Change& change : analysis.beliefs.changes) {
    if (const Place& place = change.places.front(); place.cell == other && change.chance > 0.5) {
      const auto [first, last] = std::minmax(
          {analysis.cell(own).commits.highest(), analysis.cell(place).commits.highest()});
      const bool undoes =
          same_size(place.size, -own.size) && std::abs(place.size + own.size) < least_step;
      const double gain =
          undoes ? 1 / std::clamp(odds[other], least_step_odds, 1.0) : chance_of_a_fitting_size;
      sum += gain / (std::max(odds[own.cell], least_step_odds) + odds_of_a_series / (last - first));
    }
  }
  return sum;
}

}  // namespace

int rebuilds_against_oddness(const Analysis& analysis, const StepCandidate& step, const Node& side,
                             bool vary) {
  const std::vector<Node>& nodes = analysis.samples.nodes;
  const auto at = static_cast<std::size_t>(&side - nodes.data());
  // Where builds vary, those of other commits were made until they agreed, and so say no more than
  // one.
  const auto builds = mapped(nodes, [&](const Node& node) {
    return &node == &side || vary
               ? 1
               : real(analysis.trials.builds().builds_of(node.trial->subject).size());
  });
  const Place& place = step.change->places.front();
  const std::vector<bool>& own = analysis.cell(place).held_by;
  const double odds_of_odd = share_of_odd_builds / (1 - share_of_odd_builds);
  double risk = 0;
  // If other commits hold the step than seem to, all builds of those in dispute were odd.
  const auto add_reading = [&](const std::vector<bool>& held_by, double odds) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      odds *= held_by[node] == own[node] ? 1 : std::pow(odds_of_odd, builds[node]);
    }
    risk += held_by[at] == own[at] ? 0 : odds;
  };
  add_reading(std::vector<bool>(nodes.size(), !own[at]),
              1 / std::max(analysis.beliefs.step_odds[place.cell], least_step_odds));
  for (std::size_t cell = 0; cell < analysis.cells.all.size(); ++cell) {
    if (cell != place.cell) {
      add_reading(analysis.cells.all[cell].held_by, odds_of_moving(analysis, place, cell, vary));
    }
  }
  // Had builds been odd, a long search would have met others of them.
  if (!vary) {
    risk *= std::pow(1 - share_of_odd_builds, std::reduce(builds.begin(), builds.end())) *
            std::min(square(usual_oddness / step.magnitude), 1.0);
  }
  const double rebuilds =
      std::log(risk_of_odd_builds / risk) / std::log(vary ? odds_of_odd : share_of_odd_builds);
  return static_cast<int>(std::clamp(std::ceil(rebuilds), 0.0, most_rebuilds));
}

}  // namespace culprit::search
