// Which files differ between two commits. libgit2's own diff visits every file of both trees, which
// takes tens of milliseconds on Linux; this one passes over the folders that are equal.
#include <algorithm>

#include "history/libgit.h"
#include "history/repository.h"
#include "support/text.h"

namespace culprit::history {
namespace {

class TreeWalk {
 public:
  TreeWalk(git_repository* repository, const std::function<bool(const FileChange&)>& matters)
      : repository_(repository), matters_(&matters) {}

  /// Either tree may be null, for a folder that one side lacks.
  bool finds(const git_tree* before, const git_tree* after, const std::string& prefix) const {
    std::size_t old_index = 0;
    std::size_t new_index = 0;
    while (true) {
      const git_tree_entry* old_entry = entry_number(before, old_index);
      const git_tree_entry* new_entry = entry_number(after, new_index);
      if (old_entry == nullptr && new_entry == nullptr) {
        return false;
      }
      const int order = order_of(old_entry, new_entry);
      old_index += order <= 0 ? 1 : 0;
      new_index += order >= 0 ? 1 : 0;
      if (finds_in_entry(order <= 0 ? old_entry : nullptr, order >= 0 ? new_entry : nullptr,
                         prefix)) {
        return true;
      }
    }
  }

 private:
  static const git_tree_entry* entry_number(const git_tree* tree, std::size_t index) {
    return tree != nullptr ? git_tree_entry_byindex(tree, index) : nullptr;
  }

  /// Git's order, in which a file and a folder of one name differ. A side that has ended is last.
  static int order_of(const git_tree_entry* before, const git_tree_entry* after) {
    if (before == nullptr) {
      return 1;
    }
    return after == nullptr ? -1 : git_tree_entry_cmp(before, after);
  }

  Owned<git_tree> subtree(const git_tree_entry* entry) const {
    return entry != nullptr ? lookup_tree(repository_, *git_tree_entry_id(entry))
                            : Owned<git_tree>(nullptr, git_tree_free);
  }

  bool finds_in_entry(const git_tree_entry* before, const git_tree_entry* after,
                      const std::string& prefix) const {
    const bool in_both = before != nullptr && after != nullptr;
    if (in_both && git_oid_cmp(git_tree_entry_id(before), git_tree_entry_id(after)) == 0 &&
        git_tree_entry_filemode(before) == git_tree_entry_filemode(after)) {
      return false;
    }
    const git_tree_entry* either = before != nullptr ? before : after;
    const std::string path = prefix + git_tree_entry_name(either);
    if (git_tree_entry_type(either) == GIT_OBJECT_TREE) {
      return finds(subtree(before).get(), subtree(after).get(), path + '/');
    }
    return (*matters_)({.path = path, .added_or_removed = !in_both});
  }

  git_repository* repository_;
  const std::function<bool(const FileChange&)>* matters_;
};

}  // namespace

bool Repository::any_change(const model::CommitId& parent, const model::CommitId& child,
                            const std::function<bool(const FileChange&)>& matters) const {
  return TreeWalk(handle(), matters)
      .finds(tree_of(handle(), parent).get(), tree_of(handle(), child).get(), "");
}

std::vector<std::string> Repository::changed_files(const model::CommitId& parent,
                                                   const model::CommitId& child) const {
  std::vector<std::string> files;
  any_change(parent, child, [&](const FileChange& change) {
    files.push_back(support::valid_utf8(change.path));
    return false;
  });
  std::ranges::sort(files);
  return files;
}

}  // namespace culprit::history
