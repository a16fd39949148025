#pragma once

#include <vector>

#include "confirm/comparable_builds.h"
#include "search/planner.h"

namespace culprit::confirm {

/// Leaves among the report's steps only those whose difference follows the commit and not the
/// build; the others become undecided. Returns what it takes to settle them.
PendingChecks confirm_steps(search::Answer& answer, const Evidence& evidence,
                            const ArtifactLevels& levels, const ComparableBuilds& builds);

/// The subjects that stand for two commits: under the same build settings, if they share any.
std::pair<Subject, Subject> subjects_of(const Evidence& evidence, const model::CommitId& one,
                                        const model::CommitId& other);

/// Moves the steps for which `reason` gives one to the undecided changes.
template <typename Reason>
void hold_back(model::Report& report, Reason reason) {
  std::vector<model::Step> kept;
  for (model::Step& step : report.steps) {
    if (const std::optional<model::OpenStep::Reason> why = reason(step)) {
      report.undecided.push_back(
          {.span = step.span,
           .reason = *why,
           .candidates = {{step.span.before, step.span.after, step.confidence}}});
    } else {
      kept.push_back(std::move(step));
    }
  }
  report.steps = std::move(kept);
}

}  // namespace culprit::confirm
