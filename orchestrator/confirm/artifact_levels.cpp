#include "confirm/artifact_levels.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "search/stats/numbers.h"

namespace culprit::confirm {
namespace {

/// The median distance between two normal values, in standard deviations.
constexpr double median_distance = 0.954;
/// A difference that noise alone makes only costs builds, so one in a hundred is tolerable.
constexpr double errors_that_differ = 2.5;
/// The middle between a change and none is then two standard errors from either.
constexpr double errors_in_a_change = 4;
constexpr double most_runs_to_see = 16;
constexpr std::size_t failures_of_a_broken_artifact = 4;

}  // namespace

double relative_change(double before, double after) {
  return before == after ? 0 : (after - before) / std::max(std::abs(before), std::abs(after));
}

ArtifactLevels::ArtifactLevels(const Evidence& evidence) : metrics_(evidence.record.metrics) {
  for (std::size_t run = 0; run < evidence.artifacts.size(); ++run) {
    runs_[evidence.artifacts[run]].push_back(&evidence.record.runs[run].observation);
  }
  for (const auto& [artifact, run] : evidence.stale_runs) {
    runs_[artifact].push_back(&run);
  }
  for (std::size_t metric = 0; metric < metrics_.size(); ++metric) {
    std::vector<double> distances;
    for (const auto& [artifact, runs] : runs_) {
      const std::vector<double> repeats = values(artifact, metric);
      for (std::size_t i = 1; i < repeats.size(); ++i) {
        distances.push_back(std::abs(relative_change(repeats[i - 1], repeats[i])));
      }
    }
    noise_.push_back(distances.empty() ? metrics_[metric].threshold / 2
                                       : search::median(std::move(distances)) / median_distance);
  }
}

std::size_t ArtifactLevels::metric_of(const model::Span& span) const {
  return static_cast<std::size_t>(std::ranges::find(metrics_, span.metric, &model::Metric::name) -
                                  metrics_.begin());
}

std::vector<double> ArtifactLevels::values(Artifact artifact, std::size_t metric,
                                           std::optional<Artifact> beside) const {
  std::vector<double> found;
  if (!known(artifact) || (beside && !known(*beside))) {
    return found;
  }
  std::set<std::size_t> blocks;
  for (const model::Observation* run : runs_.at(beside.value_or(artifact))) {
    blocks.insert(run->block);
  }
  for (const model::Observation* run : runs_.at(artifact)) {
    if (!run->failure && run->values[metric] && blocks.contains(run->block)) {
      found.push_back(*run->values[metric]);
    }
  }
  return found;
}

model::FailureCount ArtifactLevels::failures(Artifact artifact) const {
  if (!known(artifact)) {
    return {};
  }
  const auto& runs = runs_.at(artifact);
  const auto failed = std::ranges::count_if(runs, [](const auto* run) { return !!run->failure; });
  return {static_cast<std::size_t>(failed), runs.size()};
}

model::FailureCount ArtifactLevels::intermittent_failures() const {
  model::FailureCount all;
  for (const auto& [artifact, runs] : runs_) {
    if (const auto count = failures(artifact); count.failed > 0 && count.failed < count.runs) {
      all.failed += count.failed;
      all.runs += count.runs;
    }
  }
  return all;
}

int ArtifactLevels::difference(Artifact before, Artifact after) const {
  if (before == after || !known(before) || !known(after)) {
    return 0;
  }
  const auto breaks = [this](Artifact working, Artifact broken) {
    const model::FailureCount count = failures(broken);
    return failures(working).failed == 0 && count.failed == count.runs &&
           count.runs >= failures_of_a_broken_artifact;
  };
  if (breaks(before, after) || breaks(after, before)) {
    return breaks(before, after) ? 1 : -1;
  }
  for (std::size_t metric = 0; metric < metrics_.size(); ++metric) {
    const std::vector<double> one = values(before, metric);
    const std::vector<double> other = values(after, metric);
    if (!metrics_[metric].bisect || one.empty() || other.empty()) {
      continue;
    }
    const double was = search::median(one);
    const double is = search::median(other);
    const double error =
        noise_[metric] * std::sqrt(1 / search::real(one.size()) + 1 / search::real(other.size()));
    if (std::abs(relative_change(was, is)) >
            std::max(metrics_[metric].threshold / 2, errors_that_differ * error) &&
        std::abs(is - was) >= metrics_[metric].min_change / 2) {
      return static_cast<int>(metric + 2) * (is > was ? 1 : -1);
    }
  }
  return 0;
}

std::optional<double> ArtifactLevels::change(Artifact before, Artifact after,
                                             std::size_t metric) const {
  const std::vector<double> one = values(before, metric);
  const std::vector<double> other = values(after, metric);
  if (one.empty() || other.empty()) {
    return std::nullopt;
  }
  return relative_change(search::median(one), search::median(other));
}

std::optional<double> ArtifactLevels::paired_change(Artifact before, Artifact after,
                                                    std::size_t metric, std::size_t least) const {
  if (before == after) {
    return 0;
  }
  const std::vector<double> one = values(before, metric, after);
  const std::vector<double> other = values(after, metric, before);
  if (std::min(one.size(), other.size()) < least) {
    return std::nullopt;
  }
  return relative_change(search::median(one), search::median(other));
}

std::size_t ArtifactLevels::runs_to_see(double change, std::size_t metric) const {
  const double runs = 2 * search::square(errors_in_a_change * noise_[metric] / change);
  return static_cast<std::size_t>(std::clamp(std::ceil(runs), 1.0, most_runs_to_see));
}

std::size_t ArtifactLevels::runs_to_compare() const {
  std::size_t runs = 1;
  for (std::size_t metric = 0; metric < metrics_.size(); ++metric) {
    if (metrics_[metric].bisect) {
      // Only one side of the comparison can be run again.
      runs = std::max(runs, runs_to_see(metrics_[metric].threshold, metric) / 2);
    }
  }
  return runs;
}

}  // namespace culprit::confirm
