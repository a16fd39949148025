#pragma once

#include <filesystem>
#include <string>

#include "vm/host/process.h"

// Files that Git LFS keeps outside the repository.
namespace culprit::history {

/// Lets `git`, a command in a checkout of `repository`, fill in such files: from the repository's
/// own store, or else from its remote. Throws model::InputError without git-lfs.
vm::Command with_lfs(vm::Command git, const std::filesystem::path& repository);

/// Whether git's `complaint` is that a file is in no store, rather than that a server is down.
bool is_lost_in_lfs(const std::string& complaint);

}  // namespace culprit::history
