#include "history/overview.h"

#include <algorithm>
#include <map>
#include <vector>

#include "history/libgit.h"
#include "history/releases.h"

namespace culprit::history {
namespace {

std::set<std::string> top_two_levels(const git_tree* tree) {
  std::set<std::string> names;
  const auto add = [](const char* folder, const git_tree_entry* entry, void* found) {
    static_cast<std::set<std::string>*>(found)->insert(std::string(folder) +
                                                       git_tree_entry_name(entry));
    return *folder == '\0' ? 0 : 1;  // 1 keeps the walk out of this entry.
  };
  check(git_tree_walk(tree, GIT_TREEWALK_PRE, add, &names), "list the files of HEAD");
  return names;
}

/// Empty at the first commit, and where a shallow clone ends.
std::optional<model::CommitId> first_parent_at_hand(const Repository& repository,
                                                    const model::CommitId& id) {
  const auto commit = lookup_commit(repository.handle(), id);
  const git_oid* parent = git_commit_parent_id(commit.get(), 0);
  return parent != nullptr && repository.contains(to_id(*parent)) ? std::optional(to_id(*parent))
                                                                  : std::nullopt;
}

std::string likely_range(const Repository& repository, const model::CommitId& head) {
  constexpr std::size_t latest_commits = 1000;
  std::map<std::string, std::string> tags;
  for (const Release& release : releases_of(repository)) {
    if (release.is_final) {
      tags[release.commit.hex()] = release.tag;
    }
  }
  const std::size_t farthest = tags.empty() ? latest_commits : 50 * latest_commits;
  std::vector<model::CommitId> line;
  std::vector<std::string> releases;
  for (std::optional commit = head; commit && line.size() <= farthest && releases.size() < 2;
       commit = first_parent_at_hand(repository, *commit)) {
    line.push_back(*commit);
    if (const auto tag = tags.find(commit->hex()); tag != tags.end()) {
      releases.push_back(tag->second);
    }
  }
  if (releases.size() == 2) {
    return releases[1] + ".." + releases[0];
  }
  if (line.size() == 1) {
    return {};
  }
  const bool since_release = !releases.empty() && !tags.contains(head.hex());
  return (since_release ? releases[0] : line[std::min(line.size() - 1, latest_commits)].brief()) +
         ".." + head.brief();
}

}  // namespace

Overview overview_of(const Repository& repository) {
  const model::CommitId commit = repository.resolve("HEAD");
  const auto head =
      acquire("read HEAD", git_reference_free, git_repository_head, repository.handle());
  const auto tree = tree_of(repository.handle(), commit);
  return {
      .files = top_two_levels(tree.get()),
      .branch = git_reference_is_branch(head.get()) != 0 ? git_reference_shorthand(head.get()) : "",
      .range = likely_range(repository, commit),
      .cmake_lists = repository.file_at(commit, "CMakeLists.txt").value_or("")};
}

std::optional<std::filesystem::path> enclosing_repository(const std::filesystem::path& folder) {
  std::error_code unreadable;
  for (auto place =
           std::filesystem::weakly_canonical(std::filesystem::absolute(folder), unreadable);
       place.has_relative_path(); place = place.parent_path()) {
    const auto holds = [&](const char* name) {
      return std::filesystem::exists(place / name, unreadable);
    };
    if (holds(".git") || (holds("HEAD") && holds("objects") && place.filename() != ".git")) {
      return place;
    }
  }
  return std::nullopt;
}

}  // namespace culprit::history
