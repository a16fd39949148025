#pragma once

#include <map>
#include <set>
#include <string>

#include "model/function_cost.h"

namespace culprit::bisect {

/// How a function's cost differs between two profiles. The figures are shares of the step, up to 1.
struct Movement {
  std::set<std::string> files;
  bool in_kernel = false;
  double moved = 0;  ///< What arises in or below it.
  /// The same, times the share of its own cost that this is. A function through which the step
  /// merely passes has less of this than one that is called more often, or is new.
  double sharp = 0;
  /// What it would not show if it did the same as before in each call. The step is likely to start
  /// where this is large.
  double unexplained = 0;
  std::set<std::string> odd_callees;  ///< Those that it calls more or less often than that.
};

/// By name. A function that was renamed has both of its names.
std::map<std::string, Movement> movements_between(const model::FunctionCosts& before,
                                                  const model::FunctionCosts& after);

}  // namespace culprit::bisect
