#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "vm/image/file_tree.h"

// A guest's programs, borrowed from the host.
namespace culprit::vm {

/// Host programs at their own paths and on the guest's PATH, with the interpreters of scripts.
/// Throws SetupError if one is missing.
void add_programs(FileTree& tree, const std::vector<std::string>& programs);

/// Busybox and its applets, then add_programs().
void add_userland(FileTree& tree, const std::vector<std::string>& programs);

/// The shared libraries of every program in `users`, which may be `tree` itself.
void add_libraries(FileTree& tree, const FileTree& users);

std::set<std::filesystem::path> libraries_listed_in(const std::string& ldd_output);

}  // namespace culprit::vm
