#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "history/repository.h"
#include "model/commit.h"

namespace culprit::history {

struct Submodule {
  std::string name;
  std::string path;
  std::string url;  ///< May be relative to that of the repository around it.
  model::CommitId commit;
  bool is_optional = false;  ///< It has `update = none`.
};

/// Those that the checkout's .gitmodules names and that the commit or tree `tree_id` records.
std::vector<Submodule> submodules_of(const std::filesystem::path& checkout,
                                     const std::string& tree_id);

/// A local repository that has the submodule's commit: the copy that `repository` holds, or else a
/// mirror below `mirrors`. Throws CheckoutConflict if the commit is nowhere to be had, and
/// model::HostError if its address is only down for now.
std::filesystem::path source_of(const Submodule& submodule, const std::filesystem::path& repository,
                                const std::filesystem::path& mirrors);

/// Whether a checkout leaves it out: it is optional, and `repository` has no copy of it.
bool is_left_out(const Submodule& submodule, const std::filesystem::path& repository);

/// The paths of those optional submodules of HEAD that are not left out.
std::vector<std::string> optional_submodules_of(const Repository& repository);

/// source_of() the submodule that `commit` has at `path`; nothing if a checkout would leave it out.
std::optional<std::filesystem::path> source_of_submodule_at(const Repository& repository,
                                                            const model::CommitId& commit,
                                                            const std::string& path,
                                                            const std::filesystem::path& mirrors);

}  // namespace culprit::history
