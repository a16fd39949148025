#include "history/releases.h"

#include <re2/re2.h>

#include <algorithm>

#include "history/libgit.h"

namespace culprit::history {

std::vector<Release> releases_of(const Repository& repository) {
  static const RE2 release(
      R"((?:[A-Za-z]+[-_/]?)?\d+(?:[-._]\d+)*(?:-RELEASE|([-._]?(?i:rc|alpha|beta|pre)[.\d]*))?)",
      RE2::Latin1);
  const auto tags = acquire("list the tags", git_reference_iterator_free,
                            git_reference_iterator_glob_new, repository.handle(), "refs/tags/*");
  std::vector<Release> releases;
  for (git_reference* next = nullptr; git_reference_next(&next, tags.get()) == 0;) {
    const Owned<git_reference> tag(next, git_reference_free);
    const std::string name = git_reference_shorthand(next);
    std::string candidate;
    git_object* peeled = nullptr;
    if (RE2::FullMatch(name, release, &candidate) &&
        git_reference_peel(&peeled, next, GIT_OBJECT_COMMIT) == 0) {
      const auto commit = to_id(*git_object_id(Owned<git_object>(peeled, git_object_free).get()));
      releases.push_back({name, commit,
                          git_commit_time(lookup_commit(repository.handle(), commit).get()),
                          candidate.empty()});
    }
  }
  std::ranges::sort(releases, {},
                    [](const Release& each) { return std::tie(each.committed_at, each.tag); });
  return releases;
}

std::vector<std::string> first_releases_with(const Repository& repository,
                                             const std::vector<Release>& releases,
                                             const model::CommitId& commit) {
  // Walking back from every old tag would take minutes in Linux. Clocks may be a day off.
  constexpr std::int64_t day = 86400;
  const std::int64_t since =
      git_commit_time(lookup_commit(repository.handle(), commit).get()) - day;
  const git_oid wanted = to_oid(commit);
  std::vector<std::string> tags;
  for (const Release& release : releases) {
    const git_oid tip = to_oid(release.commit);
    if (release.committed_at >= since && (release.is_final || tags.empty()) &&
        (release.commit == commit ||
         git_graph_descendant_of(repository.handle(), &tip, &wanted) == 1)) {
      tags.push_back(release.tag);
      if (release.is_final) {
        break;
      }
    }
  }
  return tags;
}

}  // namespace culprit::history
