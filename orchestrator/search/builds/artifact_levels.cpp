#include "search/builds/artifact_levels.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "search/check_tuning.h"
#include "search/failures/always_fails.h"
#include "search/stats/numbers.h"

namespace culprit::search {
namespace {

/// The median distance between two normal values, in standard deviations.
constexpr double median_distance = 0.954;

}  // namespace

double relative_change(double before, double after) {
  return before == after ? 0 : (after - before) / std::max(std::abs(before), std::abs(after));
}

ArtifactLevels::ArtifactLevels(const Record& record) : metrics_(record.metrics) {
  for (const auto* runs : {&record.runs, &record.stale_runs}) {
    for (const RunRecord& run : *runs) {
      runs_[run.artifact].push_back(&run.observation);
    }
  }
  for (const auto& [artifact, runs] : runs_) {
    if (const auto count = failures(artifact); count.failed > 0 && count.failed < count.runs) {
      intermittent_.add(count);
    }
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
                                       : median(std::move(distances)) / median_distance);
  }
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

int ArtifactLevels::difference(Artifact before, Artifact after) const {
  if (before == after || !known(before) || !known(after)) {
    return 0;
  }
  const auto breaks = [this](Artifact working, Artifact broken) {
    return failures(working).failed == 0 && always_fails(failures(broken), intermittent_);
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
    const double was = median(one);
    const double is = median(other);
    const double error = noise_[metric] * std::sqrt(1 / real(one.size()) + 1 / real(other.size()));
    if (std::abs(relative_change(was, is)) >
            std::max(metrics_[metric].threshold / 2, errors_that_differ * error) &&
        std::abs(is - was) >=
            std::max(metrics_[metric].min_change / 2, 1.5 * metrics_[metric].last_digit_of(is))) {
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
  return relative_change(median(one), median(other));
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
  return relative_change(median(one), median(other));
}

std::size_t ArtifactLevels::runs_to_see(double change, std::size_t metric) const {
  const double runs = 2 * square(errors_in_a_change * noise_[metric] / change);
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

}  // namespace culprit::search
