#include "history/commit_range.h"

#include "history/libgit.h"

namespace culprit::history {

std::vector<model::CommitId> commits_in(const Repository& repository, const Range& range) {
  constexpr std::string_view action = "list the range's commits";
  const auto walk = acquire(action, git_revwalk_free, git_revwalk_new, repository.handle());
  const git_oid old_end = to_oid(range.old_end);
  const git_oid new_end = to_oid(range.new_end);
  check(git_revwalk_push(walk.get(), &new_end), action);
  check(git_revwalk_hide(walk.get(), &old_end), action);
  std::vector<model::CommitId> commits;
  git_oid next;
  for (int status = 0; (status = git_revwalk_next(&next, walk.get())) != GIT_ITEROVER;) {
    check(status, action);
    commits.push_back(to_id(next));
  }
  return commits;
}

}  // namespace culprit::history
