#pragma once

#include <stdexcept>

namespace culprit::model {

/// Bad usage, config or range, or a missing tool: exit 2. The message names the place, the cause
/// and the fix.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The host let us down, and no commit is at fault: exit 4. A std::system_error counts as one.
class HostError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace culprit::model
