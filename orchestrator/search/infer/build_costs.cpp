#include "search/infer/build_costs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "search/stats/numbers.h"
#include "search/tuning.h"

namespace culprit::search {

BuildCosts::BuildCosts(const SearchGraph& graph, const Record& record) {
  std::multimap<std::int64_t, std::pair<Index, double>> in_order;
  for (const auto& [subject, build] : record.builds) {
    if (const auto commit = graph.find(subject.commit); commit && !build.successes.empty()) {
      const Build& first = build.successes.front();
      in_order.emplace(first.order, std::pair(*commit, first.seconds));
    }
  }
  std::vector<double> distances;
  std::vector<double> times;
  for (const auto& [order, build] : in_order) {
    const auto [commit, seconds] = build;
    if (!built_.empty() && seconds > 0) {
      distances.push_back(std::log(distance_of(commit)));
      times.push_back(std::log(seconds));
    }
    built_.insert(std::ranges::upper_bound(built_, commit), commit);
  }
  // The median of the slopes between pairs, which a build on a busy host does not tilt.
  std::vector<double> slopes;
  for (std::size_t i = 0; i < distances.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (std::abs(distances[i] - distances[j]) > 1) {
        slopes.push_back((times[i] - times[j]) / (distances[i] - distances[j]));
      }
    }
  }
  if (slopes.size() >= pairs_to_learn_build_costs) {
    exponent_ = std::clamp(median(std::move(slopes)), 0.0, 1.0);
    usual_distance_ = std::exp(median(std::move(distances)));
  }
}

double BuildCosts::at_distance(double commits) const {
  return std::clamp(std::pow(commits / usual_distance_, exponent_), 1 / most_build_cost_ratio,
                    most_build_cost_ratio);
}

double BuildCosts::distance_of(Index commit) const {
  const auto next = std::ranges::lower_bound(built_, commit);
  constexpr Index far = std::numeric_limits<Index>::max();
  const Index nearest = std::min(next == built_.end() ? far : *next - commit,
                                 next == built_.begin() ? far : commit - *std::prev(next));
  return std::max(real(nearest), 1.0);
}

}  // namespace culprit::search
