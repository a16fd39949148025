#include "history/repository.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "history/commit_graph.h"
#include "history/forge.h"
#include "history/libgit.h"
#include "history/replacements.h"
#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::history {
namespace {

std::vector<std::string> remote_names(git_repository* repository) {
  git_strarray list{};
  check(git_remote_list(&list, repository), "list the remotes");
  std::vector<std::string> names(list.strings, list.strings + list.count);
  git_strarray_dispose(&list);
  return names;
}

/// Refuses the kinds of clone whose history libgit2 cannot read in full.
void require_full_clone(git_repository* repository, const std::filesystem::path& path) {
  const auto config = config_of(repository);
  const std::string git = "git -C " + vm::shell_quote(path.string());
  const auto refuse = [&](std::string_view cause, std::string_view cure) {
    throw model::InputError(
        fmt::format("the repository {} {}; run: {}", path.string(), cause, cure));
  };
  if (config_value(config, "extensions.objectformat") == "sha256") {
    refuse("has SHA-256 hashes, which culprit cannot read, so it needs a SHA-1 copy",
           fmt::format("git init --bare --object-format=sha1 COPY && {} fast-export --all "
                       "--signed-tags=strip --reencode=no | git -C COPY fast-import",
                       git));
  }
  if (config_value(config, "extensions.refstorage") == "reftable") {
    refuse("keeps its refs in a reftable, which culprit cannot read",
           git + " refs migrate --ref-format=files");
  }
  for (const std::string& remote : remote_names(repository)) {
    const std::string promisor = "remote." + remote + ".promisor";
    if (config_value(config, promisor) == "true") {
      refuse("is a partial clone, which lacks files",
             fmt::format("{0} fetch --refetch --no-filter {1} && {0} config --unset {2}", git,
                         vm::shell_quote(remote), vm::shell_quote(promisor)));
    }
  }
}

/// `text` in UTF-8. Text that names no encoding and is not UTF-8 is taken for Latin-1, as by git.
std::string recoded(std::string text, const char* encoding) {
  if (encoding == nullptr && support::valid_utf8(text) == text) {
    return text;
  }
  iconv_t converter = iconv_open("UTF-8", encoding != nullptr ? encoding : "ISO-8859-1");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return support::valid_utf8(text);
  }
  std::string converted(4 * text.size(), '\0');
  char* in = text.data();
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  converted.resize(converted.size() - out_left);
  return support::valid_utf8(in_left == 0 ? converted : text);
}

}  // namespace

Repository::Repository(std::filesystem::path location, std::shared_ptr<git_repository> handle)
    : location_(std::move(location)),
      handle_(std::move(handle)),
      graph_(std::make_unique<CommitGraph>(handle_.get())) {}

Repository::Repository(Repository&& other) noexcept = default;
Repository& Repository::operator=(Repository&& other) noexcept = default;
Repository::~Repository() = default;

Repository Repository::open(const std::filesystem::path& path) {
  Owned<git_repository> handle = open_handle(path);
  require_full_clone(handle.get(), path);
  follow_replacements(handle.get());
  return {std::filesystem::absolute(path), std::move(handle)};
}

std::filesystem::path Repository::git_folder() const { return git_repository_commondir(handle()); }

std::string Repository::cure_if_shallow() const {
  return std::filesystem::exists(git_folder() / "shallow")
             ? fmt::format(
                   "\nThe repository is a shallow clone, which lacks commits; run: git -C {} fetch "
                   "--unshallow",
                   vm::shell_quote(location_.string()))
             : "";
}

std::optional<model::CommitId> Repository::cut_within(const Range& ends) const {
  std::istringstream cuts(vm::read_if_present(git_folder() / "shallow"));
  for (std::string hash; cuts >> hash;) {
    const auto cut = model::CommitId::from_hex(hash);
    if (contains(cut) && is_ancestor(cut, ends.old_end) != is_ancestor(cut, ends.new_end)) {
      return cut;
    }
  }
  return std::nullopt;
}

void Repository::require_whole(const Range& ends) const {
  if (const auto cut = cut_within(ends)) {
    throw model::InputError(fmt::format("the commits before {} are missing from the range.{}",
                                        cut->brief(), cure_if_shallow()));
  }
}

std::optional<std::string> Repository::file_at(const model::CommitId& commit,
                                               const std::string& path) const {
  const auto entry = entry_at(tree_of(handle(), commit).get(), path);
  return entry && git_tree_entry_type(entry.get()) == GIT_OBJECT_BLOB
             ? std::optional(blob_text(handle(), *git_tree_entry_id(entry.get())))
             : std::nullopt;
}

bool Repository::contains(const model::CommitId& commit) const {
  const git_oid oid = to_oid(commit);
  git_commit* found = nullptr;
  const bool exists = git_commit_lookup(&found, handle(), &oid) == 0;
  git_commit_free(found);
  return exists;
}

bool Repository::is_ancestor(const model::CommitId& ancestor,
                             const model::CommitId& descendant) const {
  return !graph_->path(ancestor, descendant).empty();
}

std::vector<model::CommitId> Repository::parents(const model::CommitId& commit) const {
  return graph_->parents(commit);
}

std::optional<model::CommitId> Repository::merge_base(const model::CommitId& one,
                                                      const model::CommitId& other) const {
  if (is_ancestor(one, other)) {
    return one;
  }
  if (is_ancestor(other, one)) {
    return other;
  }
  const git_oid first = to_oid(one);
  const git_oid second = to_oid(other);
  git_oidarray found{};
  const int status = git_merge_bases(&found, handle(), &first, &second);
  if (status == GIT_ENOTFOUND) {
    return std::nullopt;
  }
  check(status, "find the merge base");
  const Owned<git_oidarray> bases(&found, git_oidarray_dispose);
  // Where dates are wrong, libgit2 can list a base's ancestor before the base.
  model::CommitId best = to_id(bases->ids[0]);
  for (std::size_t i = 1; i < bases->count; ++i) {
    if (is_ancestor(best, to_id(bases->ids[i]))) {
      best = to_id(bases->ids[i]);
    }
  }
  return best;
}

std::vector<model::CommitId> Repository::path(const std::optional<model::CommitId>& ancestor,
                                              const model::CommitId& descendant) const {
  std::vector<model::CommitId> commits = graph_->path(ancestor, descendant);
  if (commits.empty()) {
    throw std::invalid_argument(ancestor->hex() + " is no ancestor of " + descendant.hex());
  }
  return commits;
}

model::Commit Repository::commit(const model::CommitId& id, WithFiles files) const {
  const auto object = lookup_commit(handle(), id);
  const char* encoding = git_commit_message_encoding(object.get());
  const auto text = [&](const char* raw) { return recoded(raw != nullptr ? raw : "", encoding); };
  const git_signature* author = git_commit_author(object.get());
  model::Commit commit{.id = id,
                       .parents = parents(id),
                       .author = text(author->name),
                       .email = text(author->email),
                       .committed_at = git_commit_time(object.get()),
                       .subject = text(git_commit_summary(object.get())),
                       .body = text(git_commit_body(object.get()))};
  std::erase(commit.body, '\r');
  if (files == WithFiles::Yes && !commit.parents.empty()) {
    commit.files = changed_files(commit.parents.front(), id);
  }
  return commit;
}

std::string Repository::remote_url() const {
  const auto config = config_of(handle());
  std::string url = config_value(config, "remote.origin.url");
  const std::vector<std::string> names = remote_names(handle());
  if (url.empty() && !names.empty()) {
    url = config_value(config, "remote." + names.front() + ".url");
  }
  return url;
}

std::string Repository::commit_url() const { return forge_commit_url(remote_url()); }

}  // namespace culprit::history
