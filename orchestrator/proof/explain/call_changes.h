#pragma once

#include <string>
#include <vector>

#include "machine/profile.h"
#include "model/report.h"

namespace culprit::proof {

/// What changed between two counted runs. Sizes are shares of all instructions before.
struct CallChanges {
  std::vector<model::FunctionTime>
      functions;  ///< Those that moved most; the first in the step's direction.
  std::vector<model::CallTime> stacks;
  /// Other functions moved back by half as much or more. Shares are then of those that moved ahead.
  bool offset = false;
};

/// `touched` is sorted. Without `gained`, the step is a loss of instructions.
CallChanges compare_calls(const machine::CallTree& before, const machine::CallTree& after,
                          const std::vector<std::string>& touched, bool gained);

}  // namespace culprit::proof
