#include "history/libgit.h"

#include <fmt/format.h>
#include <git2/sys/repository.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "model/errors.h"
#include "support/text.h"
#include "vm/host/process.h"

#ifdef __SANITIZE_ADDRESS__
/// libgit2 1.5 leaks PCRE2's data for each config key that a pattern does not match.
extern "C" const char* __lsan_default_suppressions() { return "leak:libpcre2-8"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif

namespace culprit::history {
namespace {

void start_libgit() {
  git_libgit2_init();
  // Git distrusts another user's repository because its hooks and config can run programs.
  // libgit2 runs neither, and the git program is never started inside the user's repository.
  git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
  // Like git, do not hash each object again on reading it.
  git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
  // Harmless to a reader, or refused later with a better message.
  std::array extensions{"worktreeconfig",    "preciousobjects", "partialclone",
                        "relativeworktrees", "objectformat",    "refstorage"};
  git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
}

std::string last_libgit_error() {
  const git_error* error = git_error_last();
  return error != nullptr ? support::one_line(error->message) : "unknown error";
}

}  // namespace

void check(int status, std::string_view action) {
  if (status >= 0) {
    return;
  }
  const git_error* error = git_error_last();
  const std::string message = fmt::format("cannot {}: {}", action, last_libgit_error());
  if (error != nullptr && (error->klass == GIT_ERROR_OS || error->klass == GIT_ERROR_NOMEMORY ||
                           message.find("init zlib") != std::string::npos)) {
    throw model::HostError(message);
  }
  throw model::InputError(message);
}

Owned<git_repository> open_handle(const std::filesystem::path& path) {
  static std::once_flag started;
  std::call_once(started, start_libgit);

  git_repository* opened = nullptr;
  const int status =
      git_repository_open_ext(&opened, path.c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr);
  if (status == 0) {
    Owned<git_repository> handle(opened, git_repository_free);
    // Diffs and merges look up attributes in the index, which is the user's own business, and which
    // libgit2 cannot read if it is split, sparse or from a newer git.
    const auto empty = acquire("make an index", git_index_free, git_index_new);
    check(git_repository_set_index(opened, empty.get()), "set an index");
    return handle;
  }
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    throw model::InputError(fmt::format(
        "the repository {} does not exist; set source.repo to a git repository's path or URL",
        path.string()));
  }
  if (status == GIT_ENOTFOUND) {
    throw model::InputError(
        fmt::format("{} is not a git repository that you can read; set source.repo to a "
                    "repository's top folder",
                    path.string()));
  }
  throw model::InputError(fmt::format(
      "cannot open the repository {}: {}; use a plain copy: git clone --mirror --no-local {} COPY",
      path.string(), last_libgit_error(), vm::shell_quote(path.string())));
}

Owned<git_commit> lookup_commit(git_repository* repository, const model::CommitId& id) {
  const git_oid oid = to_oid(id);
  return acquire("read a commit", git_commit_free, git_commit_lookup, repository, &oid);
}

Owned<git_tree> lookup_tree(git_repository* repository, const git_oid& id) {
  return acquire("read a tree", git_tree_free, git_tree_lookup, repository, &id);
}

Owned<git_tree> tree_of(git_repository* repository, const model::CommitId& commit) {
  return lookup_tree(repository, *git_commit_tree_id(lookup_commit(repository, commit).get()));
}

std::string blob_text(git_repository* repository, const git_oid& id) {
  const auto blob = acquire("read a file", git_blob_free, git_blob_lookup, repository, &id);
  return {static_cast<const char*>(git_blob_rawcontent(blob.get())),
          static_cast<std::size_t>(git_blob_rawsize(blob.get()))};
}

Owned<git_tree_entry> entry_at(const git_tree* tree, const std::string& path) {
  git_tree_entry* found = nullptr;
  return {git_tree_entry_bypath(&found, tree, path.c_str()) == 0 ? found : nullptr,
          git_tree_entry_free};
}

Owned<git_config> config_of(git_repository* repository) {
  return acquire("read the repository's config", git_config_free, git_repository_config_snapshot,
                 repository);
}

std::string config_value(const Owned<git_config>& config, const std::string& name) {
  git_config_entry* found = nullptr;
  if (git_config_get_entry(&found, config.get(), name.c_str()) != 0) {
    return {};
  }
  const Owned<git_config_entry> entry(found, git_config_entry_free);
  return entry->value != nullptr ? entry->value : "true";
}

git_oid to_oid(const model::CommitId& id) {
  git_oid oid{};
  std::ranges::copy(id.bytes, std::begin(oid.id));
  return oid;
}

model::CommitId to_id(const git_oid& oid) {
  model::CommitId id;
  std::copy_n(std::begin(oid.id), id.bytes.size(), id.bytes.begin());
  return id;
}

}  // namespace culprit::history
