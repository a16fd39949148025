#pragma once

#include <git2.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "model/commit.h"

// The thin layer over libgit2 that this library's sources share.
namespace culprit::history {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Throws for a negative `status`: model::HostError if the system failed, else model::InputError.
void check(int status, std::string_view action);

/// Calls a libgit2 function that returns its result through its first parameter.
template <typename T, typename Make, typename... Arguments>
Owned<T> acquire(std::string_view action, void (*release)(T*), Make make, Arguments... arguments) {
  T* made = nullptr;
  check(make(&made, arguments...), action);
  return {made, release};
}

/// Throws model::InputError, with the cure, for a repository that libgit2 cannot open.
Owned<git_repository> open_handle(const std::filesystem::path& path);

Owned<git_commit> lookup_commit(git_repository* repository, const model::CommitId& id);
Owned<git_tree> lookup_tree(git_repository* repository, const git_oid& id);
Owned<git_tree> tree_of(git_repository* repository, const model::CommitId& commit);
std::string blob_text(git_repository* repository, const git_oid& id);

/// Null if the tree has nothing at `path`.
Owned<git_tree_entry> entry_at(const git_tree* tree, const std::string& path);

Owned<git_config> config_of(git_repository* repository);

/// Empty if it is not set.
std::string config_value(const Owned<git_config>& config, const std::string& name);

git_oid to_oid(const model::CommitId& id);
model::CommitId to_id(const git_oid& oid);

}  // namespace culprit::history
