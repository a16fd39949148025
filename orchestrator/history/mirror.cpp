#include "history/mirror.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <sstream>
#include <vector>

#include "history/git_program.h"
#include "history/libgit.h"
#include "history/repository.h"
#include "model/errors.h"
#include "vm/host/disk_space.h"
#include "vm/host/file_lock.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

std::string mirror_config(std::string source) {
  // upload-pack runs no hook or program of the repository's, so it may read another user's.
  const char* reader = is_url(source) ? "" : "uploadpack = git -c 'safe.directory=*' upload-pack\n";
  boost::replace_all(source, "\\", "\\\\");
  boost::replace_all(source, "\"", "\\\"");
  boost::replace_all(source, "\n", "\\n");
  return fmt::format(R"(bare = true
fsync = committed
[gc]
pruneExpire = never
autoDetach = false
[maintenance]
autoDetach = false
[remote "origin"]
url = "{}"
fetch = +refs/heads/*:refs/heads/*
fetch = +refs/tags/*:refs/tags/*
fetch = +refs/remotes/*:refs/remotes/*
{})",
                     source, reader);
}

/// The locks of a fetch that was killed would stop every later one.
void remove_stale_locks(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> locks{folder / "packed-refs.lock", folder / "packed-refs.new",
                                           folder / "HEAD.lock"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "refs")) {
    if (entry.path().extension() == ".lock") {
      locks.push_back(entry.path());
    }
  }
  for (const std::filesystem::path& lock : locks) {
    std::filesystem::remove(lock);
  }
}

/// Gives each present tip a ref that no fetch moves.
void keep_tips(const std::filesystem::path& folder) {
  std::istringstream tips(run_git(git_command(
      folder, {"for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes"})));
  std::set<std::string> distinct;
  for (std::string tip; tips >> tip;) {
    distinct.insert(tip);
  }
  std::string updates;
  for (const std::string& tip : distinct) {
    updates += fmt::format("update refs/kept/{0} {0}\n", tip);
  }
  run_git(git_command(folder, {"update-ref", "--stdin"}), updates);
}

std::string ask_source(const std::string& source, const std::filesystem::path& folder,
                       std::vector<std::string> arguments,
                       std::optional<std::chrono::milliseconds> patience) {
  const vm::Output output = vm::run(git_command(folder, std::move(arguments)),
                                    {.timeout = patience, .silence = std::chrono::minutes(5)});
  if (output.exit.ok()) {
    return output.out;
  }
  static const RE2 credentials("://[^/@]*@");
  std::string message =
      fmt::format("cannot fetch {}: {}", source,
                  output.exit.timed_out ? "it fell silent, or did not finish within --max-time"
                                        : complaint_of(output));
  RE2::GlobalReplace(&message, credentials, "://");
  if (output.exit.signal != 0 || output.exit.timed_out || vm::says_disk_is_full(message)) {
    throw model::HostError(message);
  }
  if (std::filesystem::exists(folder / "fetched")) {
    throw SourceUnreachable(message);
  }
  throw model::InputError(message + "\nCheck source.repo, and that git clone needs no password.");
}

/// Makes HEAD what the source's is, going by the answer of `git ls-remote --symref`.
void follow_head(const std::filesystem::path& folder, const std::string& listing) {
  static const RE2 branch(R"((?m)^ref: (refs/\S+)\tHEAD$)");
  static const RE2 detached(R"((?m)^([0-9a-f]{40})\tHEAD$)");
  std::string head;
  if (RE2::PartialMatch(listing, branch, &head)) {
    run_git(git_command(folder, {"symbolic-ref", "HEAD", head}));
  } else if (RE2::PartialMatch(listing, detached, &head)) {
    run_git(git_command(folder, {"fetch", "--quiet", "origin", "+HEAD:refs/kept/" + head}));
    run_git(git_command(folder, {"update-ref", "--no-deref", "HEAD", "refs/kept/" + head}));
  }
}

/// A clone has none of these, but the mirror of a path stands for that very repository.
void copy_replacements(const std::string& source, const std::filesystem::path& folder,
                       std::optional<std::chrono::milliseconds> patience) {
  ask_source(
      source, folder,
      {"fetch", "--quiet", "--prune", "--no-tags", "origin", "+refs/replace/*:refs/replace/*"},
      patience);
  const auto repository = open_handle(source);
  const auto config = config_of(repository.get());
  if (const std::string used = config_value(config, "core.usereplacerefs"); !used.empty()) {
    run_git(git_command(folder, {"config", "core.useReplaceRefs", used}));
  }
  const auto grafts =
      std::filesystem::path(git_repository_commondir(repository.get())) / "info/grafts";
  std::filesystem::remove(folder / "info/grafts");
  if (std::filesystem::exists(grafts)) {
    vm::write_file(folder / "info/grafts", vm::read_file(grafts));
  }
}

}  // namespace

bool is_url(const std::string& repo) {
  const std::size_t colon = repo.find(':');
  return colon != std::string::npos && colon > 0 && colon < repo.find('/');
}

void update_mirror(const std::string& source, const std::filesystem::path& folder,
                   std::optional<std::chrono::milliseconds> patience) {
  const std::string origin = is_url(source) ? source : std::filesystem::absolute(source).string();
  if (!is_url(source) && !std::filesystem::exists(folder / "fetched")) {
    // Opening it gives the advice on other incomplete clones.
    if (const std::string cure = Repository::open(origin).cure_if_shallow(); !cure.empty()) {
      throw model::InputError(fmt::format("cannot mirror {}.{}", origin, cure));
    }
  }
  const vm::Descriptor lock = vm::lock_file(folder / "in-use");
  create_repository(folder, mirror_config(origin));
  remove_stale_locks(folder);
  keep_tips(folder);
  const std::string listing =
      ask_source(origin, folder, {"ls-remote", "--symref", "origin", "HEAD"}, patience);
  ask_source(origin, folder,
             {"fetch", "--progress", "--prune", "--no-recurse-submodules", "origin"}, patience);
  follow_head(folder, listing);
  if (!is_url(source)) {
    copy_replacements(origin, folder, patience);
  }
  vm::write_file(folder / "fetched", "");
}

model::CommitId fetch_branch(const std::string& source, const std::filesystem::path& folder,
                             const std::string& branch,
                             std::optional<std::chrono::milliseconds> patience) {
  update_mirror(source, folder, patience);
  return Repository::open(folder).tip_of(branch);
}

}  // namespace culprit::history
