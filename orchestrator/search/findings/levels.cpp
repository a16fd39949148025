#include "search/findings/levels.h"

#include <map>
#include <set>
#include <vector>

#include "search/check_tuning.h"

namespace culprit::search {

Level level_of(const Analysis& analysis, const Node& node, double size) {
  const std::vector<Node>& nodes = analysis.samples.nodes;
  const auto steps_in = [&](std::size_t index) {
    std::vector<bool> held;
    held.reserve(analysis.candidates.size());
    for (const StepCandidate& candidate : analysis.candidates) {
      held.push_back(margin_over_changes * std::abs(candidate.change->size.mean) >=
                         std::abs(size) &&
                     analysis.cell(candidate.change->places.front()).held_by[index]);
    }
    return held;
  };
  std::map<std::vector<bool>, std::vector<Subject>> subjects;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    subjects[steps_in(index)].push_back(nodes[index].trial->subject);
  }
  const std::vector<bool> own = steps_in(static_cast<std::size_t>(&node - nodes.data()));
  std::multiset<bool> neighbour_is_higher;
  for (std::size_t step = 0; step < own.size(); ++step) {
    std::vector<bool> neighbour = own;
    neighbour[step].flip();
    if (subjects.contains(neighbour)) {
      neighbour_is_higher.insert((analysis.candidates[step].change->size.mean > 0) != own[step]);
    }
  }
  Level level{subjects[own]};
  if (neighbour_is_higher.size() > 1) {
    const bool both = neighbour_is_higher.contains(true) && neighbour_is_higher.contains(false);
    level.shape = both ? Level::Shape::Stair : Level::Shape::Peak;
  }
  return level;
}

}  // namespace culprit::search
