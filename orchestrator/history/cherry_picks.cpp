#include "history/cherry_picks.h"

#include "history/libgit.h"

namespace culprit::history {
namespace {

model::CommitId patch_id(const Repository& repository, const model::Commit& commit) {
  git_repository* handle = repository.handle();
  const auto before = tree_of(handle, commit.parents.front());
  const auto after = tree_of(handle, commit.id);
  const auto diff = acquire("compare two commits", git_diff_free, git_diff_tree_to_tree, handle,
                            before.get(), after.get(), nullptr);
  git_oid id{};
  check(git_diff_patchid(&id, diff.get(), nullptr), "read a commit's patch");
  return to_id(id);
}

}  // namespace

bool is_same_change(const Repository& repository, const model::CommitId& one,
                    const model::CommitId& other) {
  const model::Commit first = repository.commit(one);
  const model::Commit second = repository.commit(other);
  if (first.parents.size() != 1 || second.parents.size() != 1) {
    return false;
  }
  return first.body.find(other.hex()) != std::string::npos ||
         second.body.find(one.hex()) != std::string::npos ||
         patch_id(repository, first) == patch_id(repository, second);
}

}  // namespace culprit::history
