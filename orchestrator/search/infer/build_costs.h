#pragma once

#include <vector>

#include "search/graph/search_graph.h"
#include "search/record.h"

namespace culprit::search {

/// How a build's cost grows with its distance from the nearest commit that was built before, as the
/// builds so far show it. Costs are multiples of the usual one.
class BuildCosts {
 public:
  BuildCosts(const SearchGraph& graph, const Record& record);

  double at_distance(double commits) const;
  double of(Index commit) const { return at_distance(distance_of(commit)); }

 private:
  double distance_of(Index commit) const;

  std::vector<Index> built_;  ///< Sorted.
  double usual_distance_ = 1;
  double exponent_ = 0;
};

}  // namespace culprit::search
