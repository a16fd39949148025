#include "search/builds/cold_builds.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "search/check_tuning.h"

namespace culprit::search {
namespace {

/// The level of the first `cold` runs less that of the others; 0 unless the two lie wholly apart.
double shift_after(const Samples& runs, std::size_t cold) {
  const auto warm = runs.begin() + static_cast<std::ptrdiff_t>(cold);
  const auto [low, high] = std::ranges::minmax_element(runs.begin(), warm, {}, &Sample::level);
  const auto [least, most] = std::ranges::minmax_element(warm, runs.end(), {}, &Sample::level);
  const double shift = median_level({runs.begin(), warm}) - median_level({warm, runs.end()});
  const double gap = std::max(low->level - most->level, least->level - high->level);
  return gap > std::abs(shift) / 2 ? shift : 0;
}

/// Whether the builds' first runs lie further from their later ones than the scatter of those
/// explains.
bool is_beyond_noise(const std::map<std::size_t, Samples>& builds, std::size_t cold) {
  double shifts = 0;
  std::vector<double> distances;
  for (const auto& [artifact, runs] : builds) {
    shifts += shift_after(runs, cold);
    for (std::size_t run = cold + 1; run < runs.size(); ++run) {
      distances.push_back(std::abs(runs[run].level - runs[run - 1].level));
    }
  }
  const double noise = std::reduce(distances.begin(), distances.end()) / real(distances.size());
  return std::abs(shifts) > critical_value(risk_of_calling_cold, real(distances.size())) * noise *
                                std::sqrt(real(builds.size()));
}

std::size_t cold_runs_in(const Analysis& analysis, Checks& checks) {
  const auto runs_of = [&](const Node& node) -> const Samples& {
    return analysis.samples.raw[node.trial->artifact];
  };
  const Samples& longest = runs_of(*std::ranges::max_element(
      analysis.samples.nodes, {}, [&](const Node& node) { return runs_of(node).size(); }));
  for (std::size_t cold = 1; cold + 2 <= std::min(longest.size(), most_cold_runs); ++cold) {
    const double shift = shift_after(longest, cold);
    if (std::abs(shift) < least_named ||
        std::ranges::any_of(analysis.samples.nodes, [&](const Node& node) {
          return runs_of(node).size() > cold && shift_after(runs_of(node), cold) / shift < 0.5;
        })) {
      continue;
    }
    std::map<std::size_t, Samples> shown;
    const Trial* untried = nullptr;
    for (const Node& node : analysis.samples.nodes) {
      const std::size_t artifact = node.trial->artifact;
      // So many that the median is a warm one's.
      if (runs_of(node).size() >= 2 * cold + 2) {
        shown[artifact] = runs_of(node);
      } else if (untried == nullptr && analysis.trials.attempts(artifact).all() < most_runs / 2 &&
                 analysis.trials.builds().latest_counts(node.trial->subject)) {
        untried = node.trial;
      }
    }
    if (shown.size() >= builds_that_show_cold && is_beyond_noise(shown, cold)) {
      return cold;
    }
    if (untried != nullptr) {
      checks.emplace(Stage::Builds,
                     run_in_turn({untried->subject}, 1, "to see whether builds are cold at first"));
    }
    break;
  }
  return 0;
}

}  // namespace

std::size_t count_cold_runs(const Analyses& analyses, Checks& checks) {
  std::size_t cold = 0;
  for (const Analysis& analysis : analyses) {
    if (analysis.searched && !analysis.samples.nodes.empty()) {
      cold = std::max(cold, cold_runs_in(analysis, checks));
    }
  }
  return cold;
}

}  // namespace culprit::search
