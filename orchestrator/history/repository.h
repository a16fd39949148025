#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/commit.h"

struct git_repository;

namespace culprit::history {

class CommitGraph;

/// The ends of "OLD..NEW". They differ and have a common ancestor, and NEW is no ancestor of OLD.
struct Range {
  model::CommitId old_end;
  model::CommitId new_end;
};

/// A file, or a submodule, that differs between two commits.
struct FileChange {
  std::string path;  ///< As git stores it, which need not be UTF-8.
  bool added_or_removed = false;
};

enum class WithFiles { No, Yes };

/// A git repository, which is only ever read. For one thread at a time.
///
/// What the user can cure, such as an unknown revision or a missing object, is a model::InputError.
class Repository {
 public:
  /// `path` is a working tree, a linked worktree or a bare repository.
  static Repository open(const std::filesystem::path& path);

  Repository(Repository&& other) noexcept;
  Repository& operator=(Repository&& other) noexcept;
  ~Repository();

  /// Anything that git can name, or a date in UTC: "2018-04-04", "2018-04-04 12:59:49" or
  /// "2018.04.04.12.59.49". A date is the newest commit among the first parents of `branch` (HEAD
  /// if empty) that was committed by then; a day alone means its end. "BRANCH@{DATE}" works too.
  model::CommitId resolve(const std::string& revision, const std::string& branch = {}) const;

  /// The branch's last commit, even where a tag has the same name; HEAD's if `branch` is empty.
  model::CommitId tip_of(const std::string& branch) const;

  /// "OLD..NEW"; without NEW it ends at the tip of `branch`.
  Range resolve_range(const std::string& range, const std::string& branch = {}) const;

  /// A commit between the ends whose parents a shallow clone lacks.
  std::optional<model::CommitId> cut_within(const Range& ends) const;
  /// Throws model::InputError, with the cure, if there is one: it would get the blame for them.
  void require_whole(const Range& ends) const;
  /// For a message about something missing: what to do if the clone is shallow, and else nothing.
  std::string cure_if_shallow() const;

  bool contains(const model::CommitId& commit) const;
  /// A commit is its own ancestor.
  bool is_ancestor(const model::CommitId& ancestor, const model::CommitId& descendant) const;

  std::vector<model::CommitId> parents(const model::CommitId& commit) const;
  /// A best common ancestor, or nothing for unrelated histories.
  std::optional<model::CommitId> merge_base(const model::CommitId& one,
                                            const model::CommitId& other) const;
  /// A chain of parents and children, with both ends, oldest first. Walking back, it takes the
  /// first parent that still leads to `ancestor`, or without one to a root. Throws
  /// std::invalid_argument if `ancestor` is none.
  std::vector<model::CommitId> path(const std::optional<model::CommitId>& ancestor,
                                    const model::CommitId& descendant) const;

  model::Commit commit(const model::CommitId& id, WithFiles files = WithFiles::No) const;

  /// Nothing if the commit has no such file.
  std::optional<std::string> file_at(const model::CommitId& commit, const std::string& path) const;
  /// Sorted, in valid UTF-8. The two commits need not be related.
  std::vector<std::string> changed_files(const model::CommitId& parent,
                                         const model::CommitId& child) const;
  /// Whether `matters` holds for any change; it reads no more than it takes to tell.
  bool any_change(const model::CommitId& parent, const model::CommitId& child,
                  const std::function<bool(const FileChange&)>& matters) const;

  /// Of "origin", or else of the first remote; empty without one.
  std::string remote_url() const;
  /// A commit's page on the remote's forge, with "{commit}" for the hash; empty if unknown.
  std::string commit_url() const;

  /// The folder that was opened.
  const std::filesystem::path& location() const { return location_; }
  /// For the rest of this library.
  std::filesystem::path git_folder() const;
  git_repository* handle() const { return handle_.get(); }

 private:
  Repository(std::filesystem::path location, std::shared_ptr<git_repository> handle);

  std::filesystem::path location_;
  std::shared_ptr<git_repository> handle_;
  std::unique_ptr<CommitGraph> graph_;
};

}  // namespace culprit::history
