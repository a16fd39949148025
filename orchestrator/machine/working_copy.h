#pragma once

#include <filesystem>

#include "vm/host/files.h"

namespace culprit::machine {

/// A copy of a folder that one run may change as it likes. The last few are kept, and only what a
/// run changed is copied again, so that a large folder is copied once and not for every run.
class WorkingCopy {
 public:
  /// The contents of `original` must never change under its name. Throws model::HostError.
  WorkingCopy(const std::filesystem::path& original, const std::filesystem::path& cache);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  vm::Descriptor lock_;
};

}  // namespace culprit::machine
