#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vm/host/process.h"

// What a worker tells of itself while it works, in its probe's folder.
namespace culprit::probe {

/// Empty once the wait is over.
void note_waiting(const std::filesystem::path& folder, const std::string& for_what);
std::string waiting_in(const std::filesystem::path& folder);

/// As a shell would take it, on one line.
std::string line_of(const vm::Command& command);
void note_command(const std::filesystem::path& folder, const vm::Command& command);
/// Oldest first.
std::vector<std::string> commands_in(const std::filesystem::path& folder);

}  // namespace culprit::probe
