#pragma once

#include <filesystem>
#include <optional>

#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::state {

/// Another culprit measures in this state folder.
class InUse : public model::InputError {
 public:
  using model::InputError::InputError;
};

/// Makes this process the only one that measures into a state folder. The kernel releases the lock
/// however the process ends, so it is never stale.
class StateLock {
 public:
  /// Throws model::InputError, with the other's process id, if it is held.
  explicit StateLock(const std::filesystem::path& file);

  /// Not for the holder itself to ask: closing the file would release its lock.
  static std::optional<int> holder(const std::filesystem::path& file);

 private:
  vm::Descriptor file_;
};

}  // namespace culprit::state
