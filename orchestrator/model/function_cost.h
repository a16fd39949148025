#pragma once

#include <string>
#include <vector>

namespace culprit::model {

/// What one profiled run spent in a function, in instructions or in samples.
struct FunctionCost {
  std::string name;
  std::string file;  ///< Its source, or the last part of that, or its program; may be empty.
  bool in_kernel = false;
  double own = 0;
  double whole = 0;  ///< With all that it calls.
};

using FunctionCosts = std::vector<FunctionCost>;

}  // namespace culprit::model
