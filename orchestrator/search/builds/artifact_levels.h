#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/report.h"
#include "search/record.h"

namespace culprit::search {

/// How much larger `after` is, as a share of the larger of the two: it has a value at zero too.
double relative_change(double before, double after);

/// What the runs of each artifact gave, and whether two artifacts measure alike.
class ArtifactLevels {
 public:
  explicit ArtifactLevels(const Record& record);

  /// Whether it has been run at all.
  bool known(Artifact artifact) const { return runs_.contains(artifact); }
  model::FailureCount failures(Artifact artifact) const;
  /// Of the artifacts that have both passed and failed, taken together.
  model::FailureCount intermittent_failures() const { return intermittent_; }

  /// 0 unless they differ by more than noise and half a threshold, or one works and the other does
  /// not. Two pairs that differ in the same way give the same number.
  int difference(Artifact before, Artifact after) const;
  /// The change of a metric between them, over all their runs; nothing if either has no figure.
  std::optional<double> change(Artifact before, Artifact after, std::size_t metric) const;
  /// The same from the blocks that ran both; nothing if either has fewer than `least` runs there.
  std::optional<double> paired_change(Artifact before, Artifact after, std::size_t metric,
                                      std::size_t least) const;
  /// How many runs of each of two artifacts tell a change of this size from none.
  std::size_t runs_to_see(double change, std::size_t metric) const;
  /// The same for the smallest threshold.
  std::size_t runs_to_compare() const;

 private:
  std::vector<double> values(Artifact artifact, std::size_t metric,
                             std::optional<Artifact> beside = {}) const;

  std::vector<model::Metric> metrics_;
  std::map<Artifact, std::vector<const model::Observation*>> runs_;
  model::FailureCount intermittent_;
  std::vector<double> noise_;  ///< By metric, between runs of one artifact.
};

}  // namespace culprit::search
