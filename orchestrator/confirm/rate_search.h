#pragma once

#include <optional>
#include <vector>

#include "confirm/comparable_builds.h"
#include "confirm/lines.h"
#include "model/report.h"

namespace culprit::confirm {

struct RateQuestion {
  /// What counts as a failure: that a run lacks this metric or, with none, that it fails.
  std::optional<std::size_t> metric;
  /// The user has asked for changes of this size. Else they are sought once a run has failed.
  std::optional<double> least_change;
  std::optional<model::CommitId> searched_until;
};

/// Adds to the report's failures the stretches in which more runs fail than before, and returns the
/// next check, if there is more to find out.
std::optional<Check> search_failure_rate(model::Report& report, const Evidence& evidence,
                                         const ArtifactLevels& levels,
                                         const ComparableBuilds& builds, Lines& lines,
                                         const RateQuestion& question);

}  // namespace culprit::confirm
