#pragma once

#include <filesystem>
#include <string>

#include "machine/profile.h"

namespace culprit::machine {

/// `command`, changed to leave a file of counts in `folder` for each process.
std::string under_callgrind(const std::string& command, const std::filesystem::path& folder);

/// Adds one such file.
void add_callgrind_counts(const std::string& text, CallTree& calls);

}  // namespace culprit::machine
