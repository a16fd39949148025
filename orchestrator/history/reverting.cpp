#include "history/reverting.h"

#include <git2/sys/mempack.h>

#include <algorithm>

#include "history/libgit.h"

namespace culprit::history {

model::CommitId latest_that_reverts(const Repository& repository, const model::CommitId& before,
                                    const model::CommitId& after, const model::CommitId& tip) {
  // A merge stores the files that it makes, and the user's repository is only ever read.
  const auto handle = open_handle(repository.location());
  const auto objects = acquire("open the objects", git_odb_free, git_repository_odb, handle.get());
  git_odb_backend* memory = nullptr;
  constexpr int before_all_others = 1000;
  check(git_mempack_new(&memory), "keep objects in memory");
  check(git_odb_add_backend(objects.get(), memory, before_all_others), "keep objects in memory");

  const auto reverts = [&](const model::CommitId& commit) {
    const auto merged = acquire(
        "merge", git_index_free, git_merge_trees, handle.get(), tree_of(handle.get(), after).get(),
        tree_of(handle.get(), commit).get(), tree_of(handle.get(), before).get(), nullptr);
    return git_index_has_conflicts(merged.get()) == 0;
  };
  const std::vector<model::CommitId> line = repository.path(after, tip);
  return *std::prev(std::partition_point(line.begin() + 1, line.end(), reverts));
}

std::vector<model::CommitId> commits_built_on(const Repository& repository,
                                              const model::CommitId& before,
                                              const model::CommitId& after,
                                              const model::CommitId& tip, std::size_t most) {
  const std::vector<std::string> files = repository.changed_files(before, after);
  const std::function<bool(const FileChange&)> is_among_them = [&](const FileChange& change) {
    return std::ranges::binary_search(files, change.path);
  };
  const std::vector<model::CommitId> line = repository.path(after, tip);
  std::vector<model::CommitId> series;
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (!repository.any_change(line[i - 1], line[i], is_among_them)) {
      continue;
    }
    if (series.size() == most || repository.parents(line[i]).size() > 1) {
      return {};
    }
    series.push_back(line[i]);
  }
  return series;
}

}  // namespace culprit::history
