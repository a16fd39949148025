#include "history/unmerged_work.h"

#include <fmt/format.h>
#include <re2/re2.h>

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

namespace fs = std::filesystem;

/// What `git mailinfo` says under this name.
std::string mail_field(const std::string& info, const std::string& name) {
  std::string value;
  RE2::PartialMatch(info, RE2("(?m)^" + name + ": (.*)$", RE2::Latin1), &value);
  return value;
}

}  // namespace

UnmergedWork::UnmergedWork(const Repository& source, const fs::path& folder)
    : source_(source), folder_(fs::absolute(folder)) {
  create_repository(folder_, "bare = true\n[gc]\nauto = 0\n");
  borrow_objects(folder_, source.handle());
  if (const std::string url = source.remote_url(); !url.empty()) {
    git({"config", "remote.origin.url", url});  // Submodules may be named relative to it.
  }
  for (const char* shared : {"modules", "lfs", "info"}) {
    fs::remove(folder_ / shared);
    if (fs::exists(source.git_folder() / shared)) {
      fs::create_directory_symlink(source.git_folder() / shared, folder_ / shared);
    }
  }
  fs::remove(folder_ / "index.lock");
}

std::string UnmergedWork::git(std::vector<std::string> arguments, std::string input) const {
  return run_git(git_command(folder_, std::move(arguments)), std::move(input));
}

model::CommitId UnmergedWork::commit_index(const model::CommitId& parent,
                                           const Patch& patch) const {
  vm::Command command = git_command(
      folder_, {"commit-tree", "--no-gpg-sign", "-p", parent.hex(), git({"write-tree"})});
  const std::string date = fmt::format(
      "@{} +0000", git({"log", "-1", "--format=%ct", "--no-show-signature", parent.hex()}));
  for (const std::string role : {"GIT_AUTHOR_", "GIT_COMMITTER_"}) {
    command.env.insert(
        {{role + "NAME", patch.author}, {role + "EMAIL", patch.email}, {role + "DATE", date}});
  }
  return model::CommitId::from_hex(run_git(command, patch.message));
}

std::vector<UnmergedWork::Patch> UnmergedWork::patches_in(const fs::path& file) const {
  static const RE2 mail(R"(\A\s*(From [^\n]*\n|[\w-]+: ))", RE2::Latin1);
  std::string text(vm::without_bom(vm::read_file(file)));
  if (re2::StringPiece start;
      RE2::PartialMatch(text, mail, &start) && !start.starts_with("Index: ")) {
    text.erase(0, static_cast<std::size_t>(start.data() - text.data()));
  } else {
    return {{.name = file, .message = file.filename(), .diff = text}};
  }
  const vm::TemporaryFolder mails(folder_);
  // A file that was saved with CRLF has it in its first line too; other CRs are the patch's own.
  const bool is_crlf = text.substr(0, text.find('\n')).ends_with('\r');
  git({"mailsplit", "-b", is_crlf ? "-f0" : "--keep-cr", "-o" + mails.path().string()}, text);
  std::vector<Patch> patches;
  for (const fs::path& one : std::set<fs::path>(fs::directory_iterator(mails.path()), {})) {
    const fs::path body = mails.path() / "body";
    const fs::path diff = mails.path() / "diff";
    const std::string info = git({"mailinfo", "-u", body, diff}, vm::read_file(one));
    const std::string subject = mail_field(info, "Subject");
    const std::string author = mail_field(info, "Author");
    patches.push_back({fmt::format("\"{}\" in {}", subject, file.string()),
                       subject + "\n\n" + vm::read_file(body),
                       author.empty() ? Patch().author : author, mail_field(info, "Email"),
                       vm::read_file(diff)});
  }
  return patches;
}

Range UnmergedWork::from_patches(const std::vector<fs::path>& files,
                                 const std::optional<model::CommitId>& base,
                                 const std::function<model::CommitId()>& fallback) const {
  static const RE2 base_line(R"((?m)^base-commit: ([0-9a-f]{40})\s*$)", RE2::Latin1);
  static const RE2 changes(R"((?m)^(?:diff --git |@@ -))", RE2::Latin1);
  std::optional<model::CommitId> start = base;
  std::vector<Patch> patches;
  for (const fs::path& file : files) {
    for (Patch& patch : patches_in(file)) {
      if (std::string hash; !start &&
                            RE2::PartialMatch(patch.message + patch.diff, base_line, &hash) &&
                            source_.contains(model::CommitId::from_hex(hash))) {
        start = model::CommitId::from_hex(hash);
      }
      if (RE2::PartialMatch(patch.diff, changes)) {  // A cover letter has none.
        patches.push_back(std::move(patch));
      }
    }
  }
  if (patches.empty()) {
    throw model::InputError(
        fmt::format("{} holds no patch. Give what `git format-patch` or `git diff` writes",
                    files.front().string()));
  }
  Range ends{.old_end = start ? *start : fallback()};
  ends.new_end = ends.old_end;
  git({"read-tree", ends.old_end.hex()});
  for (const Patch& patch : patches) {
    const auto apply = [&](const std::string& diff) {
      return vm::run(git_command(folder_, {"apply", "--cached", "--whitespace=nowarn"}),
                     {.input = diff});
    };
    std::string without_crs = patch.diff;
    RE2::GlobalReplace(&without_crs, "\r\n", "\n");
    const bool is_crlf = patch.diff.substr(0, patch.diff.find('\n')).ends_with('\r');
    if (const vm::Output applied = apply(is_crlf ? without_crs : patch.diff); !applied.exit.ok()) {
      throw model::InputError(
          fmt::format("{} does not apply to {}: {}\nGive the patches in their order, and with "
                      "--base the commit that they were made for",
                      support::one_line(patch.name),
                      ends.new_end == ends.old_end ? ends.old_end.brief() : "the patches before it",
                      complaint_of(applied)));
    }
    ends.new_end = commit_index(ends.new_end, patch);
  }
  return ends;
}

model::CommitId UnmergedWork::from_working_tree(const std::vector<fs::path>& left_out) const {
  const model::CommitId head = source_.resolve("HEAD");
  const char* tree = git_repository_workdir(source_.handle());
  if (tree == nullptr) {
    return head;
  }
  git({"read-tree", head.hex()});
  // The user's index knows which files are untouched, and which were added though git ignores them.
  if (const fs::path index = fs::path(git_repository_path(source_.handle())) / "index";
      fs::exists(index)) {
    fs::copy_file(index, folder_ / "index", fs::copy_options::overwrite_existing);
    fs::last_write_time(folder_ / "index", fs::last_write_time(index));
  }
  vm::Command add = git_command(folder_, {"add", "--all", "--", "."});
  add.arguments.at(1) = "--git-dir=" + folder_.string();
  add.folder = tree;
  add.env["GIT_WORK_TREE"] = tree;
  std::erase(add.unset_env, "GIT_WORK_TREE");
  for (const fs::path& path : left_out) {
    const fs::path inside = fs::weakly_canonical(path).lexically_relative(fs::canonical(tree));
    int ignored = 0;
    git_ignore_path_is_ignored(&ignored, source_.handle(), (inside / "").c_str());
    if (!inside.empty() && *inside.begin() != ".." && ignored == 0) {
      add.arguments.push_back(":(exclude,literal)" + inside.string());
    }
  }
  run_git(add);
  if (git({"write-tree"}) == git({"rev-parse", head.hex() + "^{tree}"})) {
    return head;
  }
  return commit_index(head, {.message = "Uncommitted work"});
}

}  // namespace culprit::history
