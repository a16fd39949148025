#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "confirm/evidence.h"
#include "confirm/lines.h"
#include "search/planner.h"

// The planner allows for the noise of runs. This allows for all else that could put the blame on an
// innocent commit: how and when it was built, outages, and runs that fail now and then. Like the
// planner, it keeps no state.
namespace culprit::confirm {

struct Question {
  std::size_t slots = 1;
  std::optional<double> failure_rate;  ///< Look for failures that are as rare as this.
  std::optional<model::CommitId> searched_until;
};

struct Confirmed {
  /// The planner's, with the checks among its tasks, and with only what has passed them named.
  search::Answer answer;
  std::vector<std::string> purposes;  ///< By task; empty for the planner's own.
};

using Planner = std::function<search::Answer(search::Record)>;

Confirmed plan_and_confirm(const Evidence& evidence, Lines& lines, const Question& question,
                           const Planner& planner);

}  // namespace culprit::confirm
