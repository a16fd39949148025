#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vm/host/process.h"

struct git_repository;

// The git program, for what libgit2 does slowly or not at all: fetching, checking out and applying
// patches. It only ever runs in repositories of culprit's own.
namespace culprit::history {

/// What git sets for its hooks, which would aim a child's git at the user's repository.
const std::vector<std::string>& repository_variables();

/// git, for the private repository or working tree `folder` and never for one around it.
vm::Command git_command(const std::filesystem::path& folder, std::vector<std::string> arguments);

/// Its standard output without the final newline. Throws model::HostError if it fails.
std::string run_git(const vm::Command& command, std::string input = {});

/// The last of what git said, safe to print.
std::string complaint_of(const vm::Output& output);

/// Makes `git_folder` a repository with `config` added to its settings. It can be repeated.
void create_repository(const std::filesystem::path& git_folder, const std::string& config);

/// Lets that repository read the commits of `source`, with its tags for `git describe`.
void borrow_objects(const std::filesystem::path& git_folder, git_repository* source);

}  // namespace culprit::history
