// A plain move starts git three times and libgit2 not at all, whose start alone takes longer.
#include "history/checkout.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <iterator>
#include <sstream>
#include <utility>

#include "history/amend.h"
#include "history/git_program.h"
#include "history/lfs.h"
#include "history/libgit.h"
#include "history/submodules.h"
#include "model/errors.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

// These overrule whatever the user's own git config says.
constexpr auto checkout_config = R"(bare = false
autocrlf = false
symlinks = true
fileMode = true
fsmonitor = false
sparseCheckout = false
splitIndex = false
untrackedCache = false
[index]
version = 4
[checkout]
workers = 0
[submodule]
recurse = false
[gc]
auto = 0
)";

std::vector<std::string> split_at_nul(const std::string& text) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, '\0');) {
    parts.push_back(std::move(part));
  }
  return parts;
}

/// Changes whenever a tag of the repository in `git_folder` does, or its depth.
std::string stamp_of_tags(const std::filesystem::path& git_folder) {
  std::error_code error;
  const auto changed = [&](const std::filesystem::path& path) {
    return std::filesystem::last_write_time(path, error).time_since_epoch().count();
  };
  auto newest = std::max(changed(git_folder / "packed-refs"), changed(git_folder / "refs/tags"));
  newest = std::max(newest, changed(git_folder / "shallow"));
  std::size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(git_folder / "refs/tags", error)) {
    newest = std::max(newest, changed(entry));
    ++count;
  }
  return fmt::format("{} {}", newest, count);
}

/// Each line of each .gitattributes in a tree, as "PATH\0LINE".
std::string attributes_in(const std::filesystem::path& checkout, const std::string& tree_id) {
  const vm::Output found =
      vm::run(git_command(checkout, {"grep", "--no-color", "--no-line-number", "--no-column", "-az",
                                     "-e", ".", tree_id, "--", ":(glob)**/.gitattributes"}));
  if (!found.exit.ok() && (found.exit.signal != 0 || found.exit.code != 1)) {
    throw model::HostError(
        fmt::format("git grep failed in {}: {}", checkout.string(), complaint_of(found)));
  }
  return boost::erase_all_copy(found.out, tree_id + ':');
}

}  // namespace

Checkout::Checkout(std::filesystem::path repository, std::filesystem::path tree,
                   std::filesystem::path mirrors)
    : repository_(std::move(repository)), tree_(std::move(tree)), mirrors_(std::move(mirrors)) {}

std::vector<std::string> Checkout::move_to(const model::CommitId& commit, Leftovers leftovers,
                                           const std::vector<Amendment>& amendments) const {
  if (!std::filesystem::exists(repository_)) {
    throw model::HostError(fmt::format("the repository {} has gone", repository_.string()));
  }
  const bool reused = std::filesystem::exists(tree_);
  try {
    return lay_out(commit, leftovers, amendments);
  } catch (const model::HostError&) {
    if (!reused) {
      throw;
    }
    // A crash or a build may have damaged the tree in any way, and nothing in it is precious.
    vm::remove_tree(tree_);
    return lay_out(commit, leftovers, amendments);
  }
}

std::vector<std::string> Checkout::lay_out(const model::CommitId& commit, Leftovers leftovers,
                                           const std::vector<Amendment>& amendments) const {
  link_to_repository();
  const std::filesystem::path git_folder = tree_ / ".git";
  AmendedTree amended = amended_tree(tree_, commit, amendments);

  // An interrupted move leaves files that the index does not know.
  const std::filesystem::path moving = git_folder / "culprit-moving";
  if (std::filesystem::exists(moving)) {
    leftovers = Leftovers::Remove;
  }
  vm::write_file(moving, "");
  std::filesystem::remove(git_folder / "index.lock");
  vm::write_file(git_folder / "HEAD", commit.hex() + '\n');
  write_files(amended.id);
  if (leftovers == Leftovers::Remove) {
    run_git(git_command(tree_, {"clean", "-ffdxq"}));
  }
  std::ranges::move(move_submodules(amended.id, leftovers), std::back_inserter(amended.warnings));
  std::filesystem::remove(moving);
  return std::move(amended.warnings);
}

void Checkout::write_files(const std::string& tree_id) const {
  const std::string attributes = attributes_in(tree_, tree_id);
  static const RE2 lfs_filter(R"(\x00[^#\n]*\sfilter=lfs\b)", RE2::Latin1);
  const bool uses_lfs = RE2::PartialMatch(attributes, lfs_filter);
  vm::Command read_tree = git_command(tree_, {"read-tree", "--reset", "-u", tree_id});
  if (uses_lfs) {
    read_tree = with_lfs(std::move(read_tree), repository_);
  }
  // Attributes change how files are written, but git rewrites only those whose contents changed.
  // Without an index it takes them all for new. The first pass is for the files that must go.
  const std::filesystem::path index = tree_ / ".git/index";
  const std::filesystem::path record = tree_ / ".git/culprit-attributes";
  const std::string digest = support::digest_of_bytes(attributes);
  const bool changed = vm::read_if_present(record) != digest;
  try {
    if (changed && std::filesystem::exists(index)) {
      std::filesystem::remove(record);
      run_git(read_tree);
      std::filesystem::remove(index);
    }
    run_git(read_tree);
  } catch (const model::HostError& error) {
    if (uses_lfs && is_lost_in_lfs(error.what())) {
      throw CheckoutConflict(fmt::format(
          "a file in Git LFS is neither in the repository (git lfs fetch --all would put it there) "
          "nor at its remote: {}",
          error.what()));
    }
    throw;
  }
  if (changed) {
    vm::publish_file(record, digest);
  }
}

void Checkout::link_to_repository() const {
  const std::filesystem::path git_folder = tree_ / ".git";
  const std::filesystem::path record = git_folder / "culprit-source";
  const auto record_for = [&](const std::filesystem::path& source_git_folder) {
    return source_git_folder.string() + '\0' + stamp_of_tags(source_git_folder) + '\0' +
           repository_.string();
  };
  const std::string recorded = vm::read_if_present(record);
  // What a build told git must not shape the next checkout.
  if (std::filesystem::is_directory(git_folder)) {
    vm::remove_tree(git_folder / "info");
  }
  if (!recorded.empty() && recorded == record_for(recorded.substr(0, recorded.find('\0'))) &&
      vm::read_if_present(git_folder / "config").ends_with(checkout_config)) {
    return;
  }
  const auto source = open_handle(repository_);
  const auto source_git_folder = std::filesystem::canonical(git_repository_commondir(source.get()));
  const std::string current = record_for(source_git_folder);
  if (!std::filesystem::is_directory(git_folder)) {
    std::filesystem::remove(git_folder);
  }
  create_repository(git_folder, checkout_config);
  borrow_objects(git_folder, source.get());
  vm::publish_file(record, current);
}

std::vector<std::string> Checkout::move_submodules(const std::string& tree_id,
                                                   Leftovers leftovers) const {
  const std::filesystem::path record = tree_ / ".git" / "culprit-submodules";
  const std::string recorded = vm::read_if_present(record);
  std::vector<Submodule> submodules = std::filesystem::exists(tree_ / ".gitmodules")
                                          ? submodules_of(tree_, tree_id)
                                          : std::vector<Submodule>();
  std::vector<std::string> warnings;
  std::erase_if(submodules, [&](const Submodule& submodule) {
    const bool left_out = is_left_out(submodule, repository_);
    if (left_out) {
      warnings.push_back(
          fmt::format("{} {} has update = none and is left out, so no change in it is seen. To "
                      "build it, give source.repo a copy: git submodule update --init --checkout",
                      left_out_submodule, submodule.path));
    }
    return left_out;
  });
  bool any_removed = false;
  for (const std::string& path : split_at_nul(recorded)) {
    if (std::ranges::count(submodules, path, &Submodule::path) == 0 &&
        std::filesystem::is_directory(std::filesystem::symlink_status(tree_ / path))) {
      vm::remove_tree(tree_ / path);
      any_removed = true;
    }
  }
  if (any_removed) {  // Ordinary files may have taken a submodule's place.
    write_files(tree_id);
  }
  std::string paths;
  for (const Submodule& submodule : submodules) {
    paths += submodule.path + '\0';
  }
  if (paths != recorded) {
    vm::publish_file(record, paths);
  }
  for (const Submodule& submodule : submodules) {
    Checkout(source_of(submodule, repository_, mirrors_), tree_ / submodule.path, mirrors_)
        .move_to(submodule.commit, leftovers);
  }
  return warnings;
}

std::vector<TrackedFile> Checkout::files() const {
  std::vector<TrackedFile> files;
  // Each entry reads "MODE HASH STAGE\tPATH".
  for (const std::string& entry : split_at_nul(run_git(git_command(tree_, {"ls-files", "-sz"})))) {
    files.push_back({.path = entry.substr(entry.find('\t') + 1),
                     .content = entry.substr(entry.find(' ') + 1, 2 * sizeof(model::CommitId))});
  }
  return files;
}

}  // namespace culprit::history
