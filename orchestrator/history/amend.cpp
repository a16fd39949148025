#include "history/amend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <utility>

#include "history/git_program.h"
#include "history/libgit.h"
#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/text.h"

namespace culprit::history {
namespace {

std::string conflicting_files(git_index* index) {
  constexpr std::size_t most_listed = 5;
  std::set<std::string> files;
  for (std::size_t i = 0; i < git_index_entrycount(index) && files.size() < most_listed; ++i) {
    const git_index_entry* entry = git_index_get_byindex(index, i);
    if (git_index_entry_is_conflict(entry) != 0) {
      files.insert(support::one_line(entry->path));
    }
  }
  return fmt::format("{}", fmt::join(files, ", "));
}

git_oid picked_or_reverted(git_repository* repository, const git_oid& tree,
                           const Amendment& amendment) {
  const bool revert = amendment.kind == Amendment::Kind::Revert;
  const auto commit = lookup_commit(repository, amendment.commit);
  Owned<git_tree> before(nullptr, git_tree_free);
  if (git_commit_parentcount(commit.get()) > 0) {
    before = tree_of(repository, to_id(*git_commit_parent_id(commit.get(), 0)));
  }
  Owned<git_tree> after = tree_of(repository, amendment.commit);
  if (revert) {
    std::swap(before, after);
  }
  const auto merged = acquire("merge", git_index_free, git_merge_trees, repository, before.get(),
                              lookup_tree(repository, tree).get(), after.get(), nullptr);
  if (git_index_has_conflicts(merged.get()) != 0) {
    throw CheckoutConflict(fmt::format("the {} of {} conflicts in {}",
                                       revert ? "revert" : "cherry-pick", amendment.commit.brief(),
                                       conflicting_files(merged.get())));
  }
  git_oid result{};
  check(git_index_write_tree_to(&result, merged.get(), repository), "store a merged tree");
  return result;
}

/// An index beside the checkout's own, which must go on describing the working files.
class SpareIndex {
 public:
  SpareIndex(std::filesystem::path checkout, const git_oid& tree) : checkout_(std::move(checkout)) {
    std::filesystem::remove(checkout_ / ".git/culprit-index.lock");
    std::filesystem::remove(checkout_ / ".git/culprit-index");
    run_git(command({"read-tree", to_id(tree).hex()}));
  }

  vm::Output apply(const std::string& patch, std::vector<std::string> options) const {
    options.insert(options.begin(), {"apply", "--cached", "--whitespace=nowarn"});
    vm::Output output = vm::run(command(std::move(options)), {.input = patch});
    if (output.exit.signal != 0 || output.err.find("unable to") != std::string::npos) {
      throw model::HostError("git apply failed: " + complaint_of(output));
    }
    return output;
  }

  git_oid write() const {
    return to_oid(model::CommitId::from_hex(run_git(command({"write-tree"}))));
  }

 private:
  vm::Command command(std::vector<std::string> arguments) const {
    vm::Command command = git_command(checkout_, std::move(arguments));
    std::erase(command.unset_env, "GIT_INDEX_FILE");
    command.env["GIT_INDEX_FILE"] = ".git/culprit-index";
    return command;
  }

  std::filesystem::path checkout_;
};

git_oid patched(const std::filesystem::path& checkout, const git_oid& tree,
                const std::filesystem::path& file, std::vector<std::string>& warnings) {
  std::string patch(vm::without_bom(vm::read_file(file)));
  const SpareIndex index(checkout, tree);
  // An editor or a mail program may have changed every line ending, the first included.
  if (patch.find("\r\n") == patch.find('\n') - 1) {
    boost::replace_all(patch, "\r\n", "\n");
  }
  const vm::Output plain = index.apply(patch, {});
  if (plain.exit.ok()) {
    return index.write();
  }
  if (index.apply(patch, {"--reverse", "--check"}).exit.ok()) {
    return tree;
  }
  // --3way comes last, since it leaves its conflicts in the index.
  for (const char* leniency : {"--ignore-whitespace", "-p0", "--3way"}) {
    if (index.apply(patch, {leniency}).exit.ok()) {
      warnings.push_back(
          fmt::format("the patch {} does not apply as written, and went in by `git apply {}`",
                      support::one_line(file.filename().string()), leniency));
      return index.write();
    }
  }
  throw CheckoutConflict(
      fmt::format("the patch {} conflicts: {}", file.filename().string(), complaint_of(plain)));
}

git_oid edited(git_repository* repository, const git_oid& tree, const Amendment& edit) {
  const auto before = lookup_tree(repository, tree);
  const auto entry = entry_at(before.get(), edit.file);
  std::string text = entry && git_tree_entry_type(entry.get()) == GIT_OBJECT_BLOB
                         ? blob_text(repository, *git_tree_entry_id(entry.get()))
                         : "";
  if (!entry || (!edit.unless.empty() && text.find(edit.unless) != std::string::npos) ||
      RE2::GlobalReplace(&text, RE2(edit.from, RE2::Latin1), edit.to) == 0) {
    return tree;
  }
  git_tree_update update{.action = GIT_TREE_UPDATE_UPSERT,
                         .filemode = git_tree_entry_filemode(entry.get()),
                         .path = edit.file.c_str()};
  check(git_blob_create_from_buffer(&update.id, repository, text.data(), text.size()),
        "store an edited file");
  git_oid result{};
  check(git_tree_create_updated(&result, repository, before.get(), 1, &update),
        "store an edited tree");
  return result;
}

}  // namespace

AmendedTree amended_tree(const std::filesystem::path& checkout, const model::CommitId& commit,
                         const std::vector<Amendment>& amendments) {
  if (amendments.empty()) {
    return {.id = commit.hex()};
  }
  // Through git, so that a damaged checkout shows as the host's fault and is made afresh.
  git_oid tree = to_oid(model::CommitId::from_hex(
      run_git(git_command(checkout, {"rev-parse", "--verify", commit.hex() + "^{tree}"}))));
  const auto repository = open_handle(checkout);
  std::vector<std::string> warnings;
  for (const Amendment& amendment : amendments) {
    switch (amendment.kind) {
      case Amendment::Kind::Patch:
        tree = patched(checkout, tree, amendment.patch, warnings);
        break;
      case Amendment::Kind::Edit:
        tree = edited(repository.get(), tree, amendment);
        break;
      case Amendment::Kind::CherryPick:
      case Amendment::Kind::Revert:
        tree = picked_or_reverted(repository.get(), tree, amendment);
        break;
    }
  }
  return {.id = to_id(tree).hex(), .warnings = std::move(warnings)};
}

bool tells_of_conflict(std::string_view reason) {
  return reason.starts_with("the ") &&
         reason.substr(0, reason.find('\n')).find(" conflicts") != std::string_view::npos;
}

}  // namespace culprit::history
