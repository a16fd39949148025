#pragma once

#include <utility>
#include <vector>

#include "bisect/opened_search.h"
#include "control/budget.h"
#include "proof/verify/trial.h"

// What `culprit verify` does.
namespace culprit::proof {

struct TrialOutcome {
  model::CommitId base;
  std::vector<std::pair<model::Metric, model::Verification>> verdicts;
  control::Ending ending = control::Ending::Finished;
};

/// Undoes the `steps` of one commit, largest first, or tries `fix`, and stores the outcome: on the
/// new end, and if that gives no figure, in the other ways that there are.
std::vector<TrialOutcome> verify(const control::Budget& budget, const bisect::OpenedSearch& search,
                                 const model::Report& report,
                                 const std::vector<const model::Step*>& steps, const Fix& fix);

}  // namespace culprit::proof
