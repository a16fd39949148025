#pragma once

#include <vector>

#include "confirm/comparable_builds.h"
#include "model/ancestry.h"
#include "model/report.h"

namespace culprit::confirm {

/// Leaves among the report's failures only those that have repeated while another commit passed,
/// and calls a first commit exact only if its parent passes now. Steps that lie among commits whose
/// failures are still in doubt become undecided. Only those, and the ends, are urgent: the edges of
/// other stretches still move.
PendingChecks confirm_breakages(model::Report& report, const Evidence& evidence,
                                const ArtifactLevels& levels, const ComparableBuilds& builds,
                                const model::Ancestry& ancestry);

/// How many failed runs, without a good one, show that a commit always fails.
std::size_t failures_of_a_broken_commit(const ArtifactLevels& levels);

}  // namespace culprit::confirm
