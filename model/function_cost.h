#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace culprit::model {

/// What one profiled run spent in a function, in instructions or in samples.
struct FunctionCost {
  std::string name;
  std::string file;  ///< Its source, or the last part of that, or its program; may be empty.
  bool in_kernel = false;
  double own = 0;
  double whole = 0;  ///< With all that it calls.
  /// For each function that it calls: `own` and `whole`, of those calls alone.
  std::map<std::string, std::pair<double, double>> callees;
};

using FunctionCosts = std::vector<FunctionCost>;

}  // namespace culprit::model
