// From the revisions and ranges that people type to commits.
#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "history/commit_graph.h"
#include "history/dates.h"
#include "history/libgit.h"
#include "history/repository.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::history {
namespace {

std::optional<model::CommitId> named_commit(git_repository* repository, const std::string& name) {
  git_object* found = nullptr;
  const int status = git_revparse_single(&found, repository, name.c_str());
  if (status == GIT_EAMBIGUOUS) {
    throw model::InputError(fmt::format("the revision \"{}\" is ambiguous; give more of the hash",
                                        support::one_line(name)));
  }
  if (status == GIT_EUSER) {
    check(status, "read a commit");
  }
  if (status != 0) {
    return std::nullopt;
  }
  const Owned<git_object> object(found, git_object_free);
  git_object* peeled = nullptr;
  if (git_object_peel(&peeled, object.get(), GIT_OBJECT_COMMIT) != 0) {
    throw model::InputError(fmt::format("\"{}\" names a file or a tree; name a commit instead",
                                        support::one_line(name)));
  }
  return to_id(*git_object_id(Owned<git_object>(peeled, git_object_free).get()));
}

model::CommitId last_commit_by(CommitGraph& graph, model::CommitId commit, std::int64_t time,
                               const std::string& cure) {
  while (graph.committed_at(commit) > time) {
    const std::vector<model::CommitId> parents = graph.parents(commit);
    if (parents.empty()) {
      throw model::InputError(fmt::format(
          "the branch has no commit by {}: its first is of {}; give a later date, or set "
          "source.branch{}",
          support::format_time(time), support::format_time(graph.committed_at(commit)), cure));
    }
    commit = parents.front();
  }
  return commit;
}

}  // namespace

model::CommitId Repository::resolve(const std::string& revision, const std::string& branch) const {
  const std::string name = boost::trim_copy(revision);
  const auto as_of = [&](const std::string& tip, std::int64_t time) {
    return last_commit_by(*graph_, tip_of(tip), time, cure_if_shallow());
  };
  // Git would look this up in the reflog, which knows only when this clone was updated.
  if (const std::size_t at = name.rfind("@{"); at != std::string::npos && name.ends_with('}')) {
    if (const auto time = parse_date(name.substr(at + 2, name.size() - at - 3))) {
      return as_of(at == 0 ? branch : name.substr(0, at), *time);
    }
  }
  if (const auto commit = named_commit(handle(), name)) {
    return *commit;
  }
  if (const auto time = parse_date(name)) {
    return as_of(branch, *time);
  }
  // As `git checkout` does, for a branch of the remote that was never checked out.
  if (const auto commit = named_commit(handle(), "refs/remotes/origin/" + name)) {
    return *commit;
  }
  throw model::InputError(fmt::format(
      "unknown revision \"{}\" in {}; give a commit, tag, branch or date (2018-04-04) that it has, "
      "or fetch it first{}",
      support::one_line(name), location_.string(), cure_if_shallow()));
}

model::CommitId Repository::tip_of(const std::string& branch) const {
  if (branch.empty() || branch == "HEAD") {
    return resolve("HEAD");
  }
  for (const char* place : {"refs/heads/", "refs/remotes/origin/"}) {
    if (const auto tip = named_commit(handle(), place + boost::trim_copy(branch))) {
      return *tip;
    }
  }
  return resolve(branch);
}

Range Repository::resolve_range(const std::string& range, const std::string& branch) const {
  const std::string shown = support::one_line(range);
  const std::size_t dots = range.find("..");
  const std::string old_name = boost::trim_copy(range.substr(0, dots));
  if (dots == std::string::npos || old_name.empty()) {
    throw model::InputError(fmt::format(
        "\"{}\" is not a range; write OLD..NEW, such as v6.1..v6.6 or 2016-09-06..2019-10-18",
        shown));
  }
  // OLD...NEW is the same search: diverged ends always go through their merge base.
  const bool three_dots = range.compare(dots, 3, "...") == 0;
  std::string new_name = boost::trim_copy(range.substr(dots + (three_dots ? 3 : 2)));
  const bool ends_at_tip = new_name.empty();
  if (ends_at_tip) {
    new_name = branch.empty() ? "HEAD" : branch;
  }
  const Range ends{.old_end = resolve(old_name, branch),
                   .new_end = ends_at_tip ? tip_of(branch) : resolve(new_name, branch)};
  if (ends.old_end == ends.new_end) {
    throw model::InputError(
        fmt::format("the range {} is empty: both ends are commit {}; give an older first end",
                    shown, ends.old_end.brief()));
  }
  const auto base = merge_base(ends.old_end, ends.new_end);
  if (!base) {
    throw model::InputError(fmt::format(
        "the ends of {} have no history in common; to measure them side by side, use culprit "
        "compare{}",
        shown, cure_if_shallow()));
  }
  if (*base == ends.new_end) {
    throw model::InputError(
        fmt::format("the ends of {0} are swapped: {1} is an ancestor of {2}; write {1}..{2}", shown,
                    support::one_line(new_name), support::one_line(old_name)));
  }
  require_whole(ends);
  return ends;
}

}  // namespace culprit::history
