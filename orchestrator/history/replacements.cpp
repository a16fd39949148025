#include "history/replacements.h"

#include <fmt/format.h>
#include <git2/sys/odb_backend.h>
#include <re2/re2.h>
#if __has_include(<git2/sys/errors.h>)  // Since libgit2 1.8.
#include <git2/sys/errors.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <sstream>
#include <string>

#include "history/libgit.h"
#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

/// Answers for replaced commits before the repository's own stores are asked.
struct ReplacedCommits : git_odb_backend {
  std::map<std::string, std::string> texts;     ///< By hash.
  std::map<std::string, std::string> refusals;  ///< By hash.
};

int read_replaced(void** data, std::size_t* size, git_object_t* type, git_odb_backend* backend,
                  const git_oid* oid) {
  const auto& replaced = *static_cast<ReplacedCommits*>(backend);
  const std::string hash = to_id(*oid).hex();
  if (const auto refusal = replaced.refusals.find(hash); refusal != replaced.refusals.end()) {
    git_error_set_str(GIT_ERROR_ODB, refusal->second.c_str());
    return GIT_EUSER;
  }
  const auto text = replaced.texts.find(hash);
  if (text == replaced.texts.end()) {
    return GIT_ENOTFOUND;
  }
  *type = GIT_OBJECT_COMMIT;
  *size = text->second.size();
  *data = git_odb_backend_data_alloc(backend, *size + 1);
  std::copy_n(text->second.c_str(), *size + 1, static_cast<char*>(*data));
  return 0;
}

/// Empty for a missing object, and "-" for one that is no commit.
std::string commit_text(git_odb* objects, const std::string& hash) {
  git_oid oid{};
  git_odb_object* found = nullptr;
  if (git_oid_fromstrp(&oid, hash.c_str()) != 0 || git_odb_read(&found, objects, &oid) != 0) {
    return {};
  }
  const Owned<git_odb_object> object(found, git_odb_object_free);
  return git_odb_object_type(found) != GIT_OBJECT_COMMIT
             ? "-"
             : std::string(static_cast<const char*>(git_odb_object_data(found)),
                           git_odb_object_size(found));
}

/// From each replaced object's hash to its replacement's; none if git is told to pass over them.
std::map<std::string, std::string> replace_refs(git_repository* repository) {
  int used = 1;
  git_config_get_bool(&used, config_of(repository).get(), "core.usereplacerefs");
  std::map<std::string, std::string> replacements;
  if (used == 0 || std::getenv("GIT_NO_REPLACE_OBJECTS") != nullptr) {
    return replacements;
  }
  const auto refs = acquire("list the replace refs", git_reference_iterator_free,
                            git_reference_iterator_glob_new, repository, "refs/replace/*");
  git_oid target{};
  for (const char* name = nullptr; git_reference_next_name(&name, refs.get()) == 0;) {
    if (git_reference_name_to_id(&target, repository, name) == 0) {
      replacements[std::filesystem::path(name).filename()] = to_id(target).hex();
    }
  }
  return replacements;
}

void add_replace_refs(git_repository* repository, git_odb* objects, ReplacedCommits& replaced) {
  const auto tree_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
  const std::map<std::string, std::string> replacements = replace_refs(repository);
  for (auto [hash, replacement] : replacements) {
    constexpr int gits_deepest_chain = 5;
    for (int depth = 1; depth < gits_deepest_chain && replacements.contains(replacement); ++depth) {
      replacement = replacements.at(replacement);
    }
    const std::string original = commit_text(objects, hash);
    const std::string text = commit_text(objects, replacement);
    const std::string refusal = fmt::format(
        "refs/replace/{0} changes files, and culprit follows only replacements that change a "
        "commit's parents or message; run `git replace -d {0}`, or `git config "
        "core.useReplaceRefs false`",
        hash);
    if (original == "-") {  // Only the git program would meet a replaced file.
      throw model::InputError(refusal);
    }
    if (tree_line(original) == tree_line(text) && !text.empty()) {
      replaced.texts[hash] = text;
    } else if (!original.empty()) {
      replaced.refusals[hash] = refusal;
    }
  }
}

/// Each line of the file is a commit, and then the parents that it is to have.
void add_grafts(const std::filesystem::path& file, git_odb* objects, ReplacedCommits& replaced) {
  static const RE2 ancestry(R"(\A(tree \w+\n)(?:parent \w+\n)*)", RE2::Latin1);
  std::istringstream lines(vm::read_if_present(file));
  for (std::string line; std::getline(lines, line);) {
    static const RE2 graft(R"([0-9a-f]{40}(?: [0-9a-f]{40})*\s*)");
    if (!RE2::FullMatch(line, graft)) {
      continue;
    }
    std::istringstream hashes(line);
    std::string hash;
    hashes >> hash;
    std::string parents = "\\1";
    for (std::string parent; hashes >> parent;) {
      parents += "parent " + parent + '\n';
    }
    std::string text =
        replaced.texts.contains(hash) ? replaced.texts.at(hash) : commit_text(objects, hash);
    if (RE2::Replace(&text, ancestry, parents)) {
      replaced.texts[hash] = text;
    }
  }
}

}  // namespace

void follow_replacements(git_repository* repository) {
  // Through a store of its own, since the repository's would cache the originals.
  const std::filesystem::path common = git_repository_commondir(repository);
  const auto originals =
      acquire("open the object store", git_odb_free, git_odb_open, (common / "objects").c_str());
  auto replaced = std::make_unique<ReplacedCommits>();
  add_replace_refs(repository, originals.get(), *replaced);
  add_grafts(common / "info/grafts", originals.get(), *replaced);
  // Where a shallow clone ends, commits have no parents.
  add_grafts(common / "shallow", originals.get(), *replaced);
  if (replaced->texts.empty() && replaced->refusals.empty()) {
    return;
  }
  git_odb_init_backend(replaced.get(), GIT_ODB_BACKEND_VERSION);
  replaced->read = read_replaced;
  replaced->free = [](git_odb_backend* backend) {
    const std::unique_ptr<ReplacedCommits> owned(static_cast<ReplacedCommits*>(backend));
  };
  const auto objects =
      acquire("open the object store", git_odb_free, git_repository_odb, repository);
  constexpr int before_all_others = 1000;
  check(git_odb_add_backend(objects.get(), replaced.release(), before_all_others),
        "follow replace refs");
  // That file lists the original parents.
  check(git_odb_set_commit_graph(objects.get(), nullptr), "set the commit-graph file aside");
}

}  // namespace culprit::history
