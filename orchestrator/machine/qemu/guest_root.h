#pragma once

#include <filesystem>
#include <string>

#include "config/settings.h"

namespace culprit::machine {

/// A Linux guest's programs, as a disk.
struct GuestRoot {
  std::filesystem::path disk;
  std::string digest;  ///< Of its contents.
};

/// Made at the first call, and from then on found in the cache. Throws vm::SetupError.
GuestRoot guest_root_of(const config::Settings& settings);

}  // namespace culprit::machine
