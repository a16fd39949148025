#include "history/submodules.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "history/checkout.h"
#include "history/git_program.h"
#include "history/libgit.h"
#include "history/mirror.h"
#include "history/repository.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

bool has_commit(const std::filesystem::path& folder, const model::CommitId& commit) {
  try {
    const auto repository = open_handle(folder);
    return lookup_commit(repository.get(), commit) != nullptr;
  } catch (const model::InputError&) {
    return false;
  }
}

std::string absolute_url(std::string_view url, std::string base) {
  if (!url.starts_with("./") && !url.starts_with("../")) {
    return std::string(url);
  }
  base += base.ends_with('/') ? "" : "/";
  while (url.starts_with("./") || url.starts_with("../")) {
    if (url.starts_with("../") && base.size() > 1) {
      base.erase(base.find_last_of("/:", base.size() - 2) + 1);
    }
    url.remove_prefix(url.find('/') + 1);
  }
  return base.append(url);
}

/// As for git, the repository's own config overrules .gitmodules.
std::string url_of(const std::string& name, const std::string& listed,
                   const Repository& repository) {
  const std::string configured =
      config_value(config_of(repository.handle()), "submodule." + name + ".url");
  const std::string remote = repository.remote_url();
  return absolute_url(configured.empty() ? listed : configured,
                      remote.empty() ? repository.location().string() : remote);
}

/// Whether `mirror` has the commit afterwards. Throws as update_mirror() does.
bool fetch_commit(const std::string& url, const std::filesystem::path& mirror,
                  const model::CommitId& commit) {
  if (!has_commit(mirror, commit)) {
    update_mirror(is_url(url) ? url : "file://" + std::filesystem::absolute(url).string(), mirror);
  }
  if (!has_commit(mirror, commit)) {  // A server may hold commits that are on no branch.
    const std::string hash = commit.hex();
    vm::run(git_command(mirror, {"fetch", "--quiet", "origin", hash + ":refs/kept/" + hash}));
  }
  return has_commit(mirror, commit);
}

std::vector<std::string> submodule_names(git_config* modules) {
  std::vector<std::string> names;
  const auto add = [](const git_config_entry* entry, void* list) {
    const std::string key = entry->name;
    const std::size_t start = key.find('.') + 1;
    static_cast<std::vector<std::string>*>(list)->push_back(
        key.substr(start, key.rfind('.') - start));
    return 0;
  };
  check(git_config_foreach_match(modules, R"(^submodule\..+\.path$)", add, &names),
        "read .gitmodules");
  return names;
}

std::vector<Submodule> listed_in(const std::filesystem::path& gitmodules,
                                 git_repository* repository, const std::string& tree_id) {
  git_config* opened = nullptr;
  if (git_config_open_ondisk(&opened, gitmodules.c_str()) != 0) {
    throw CheckoutConflict("the commit's .gitmodules is malformed");
  }
  const Owned<git_config> modules(opened, git_config_free);
  const auto root = acquire("read a tree", git_object_free, git_revparse_single, repository,
                            (tree_id + "^{tree}").c_str());
  const auto tree = lookup_tree(repository, *git_object_id(root.get()));

  std::vector<Submodule> submodules;
  for (const std::string& name : submodule_names(modules.get())) {
    const auto setting = [&](std::string_view key) {
      return config_value(modules, fmt::format("submodule.{}.{}", name, key));
    };
    // Only a path that git itself has checked out is followed, so none leads out of the tree.
    const auto entry = entry_at(tree.get(), setting("path"));
    if (entry && git_tree_entry_filemode(entry.get()) == GIT_FILEMODE_COMMIT) {
      submodules.push_back({.name = name,
                            .path = setting("path"),
                            .url = setting("url"),
                            .commit = to_id(*git_tree_entry_id(entry.get())),
                            .is_optional = setting("update") == "none"});
    }
  }
  return submodules;
}

std::vector<Submodule> listed_at(const Repository& repository, const std::string& revision) {
  git_object* found = nullptr;
  if (git_revparse_single(&found, repository.handle(), (revision + ":.gitmodules").c_str()) != 0) {
    return {};
  }
  const Owned<git_object> list(found, git_object_free);
  const vm::TemporaryFolder folder;
  vm::write_file(folder.path() / "list", blob_text(repository.handle(), *git_object_id(found)));
  return listed_in(folder.path() / "list", repository.handle(), revision);
}

std::vector<Submodule> listed_at_head(const Repository& repository) {
  try {
    return listed_at(repository, "HEAD");
  } catch (const CheckoutConflict&) {
    return {};  // That is a fault of one commit, which its build will report.
  }
}

std::filesystem::path own_copy_of(const Submodule& submodule, const Repository& outer) {
  return outer.git_folder() / "modules" / submodule.name;
}

}  // namespace

bool is_left_out(const Submodule& submodule, const std::filesystem::path& repository) {
  return submodule.is_optional && !std::filesystem::exists(repository / submodule.path / ".git") &&
         !std::filesystem::exists(own_copy_of(submodule, Repository::open(repository)));
}

std::vector<std::string> optional_submodules_of(const Repository& repository) {
  std::vector<std::string> paths;
  for (const Submodule& submodule : listed_at_head(repository)) {
    if (submodule.is_optional && !is_left_out(submodule, repository.location())) {
      paths.push_back(submodule.path);
    }
  }
  return paths;
}

std::vector<Submodule> submodules_of(const std::filesystem::path& checkout,
                                     const std::string& tree_id) {
  return listed_in(checkout / ".gitmodules", open_handle(checkout).get(), tree_id);
}

std::filesystem::path source_of(const Submodule& submodule, const std::filesystem::path& repository,
                                const std::filesystem::path& mirrors) {
  const Repository outer = Repository::open(repository);
  const std::filesystem::path own_copy = own_copy_of(submodule, outer);
  const std::string then = url_of(submodule.name, submodule.url, outer);
  const auto mirror_of = [&](const std::string& url) {
    return mirrors / support::digest_of_bytes(url);
  };
  for (const std::filesystem::path& folder :
       {own_copy, repository / submodule.path, mirror_of(then)}) {
    if (has_commit(folder, submodule.commit)) {
      return folder;
    }
  }
  // A submodule that has moved took its commits along.
  const std::vector<Submodule> at_head = listed_at_head(outer);
  const auto same = std::ranges::find(at_head, submodule.name, &Submodule::name);
  const std::string now = same == at_head.end() ? "" : url_of(same->name, same->url, outer);
  std::vector<std::string> urls{then};
  if (!now.empty() && now != then) {
    urls.insert(urls.begin(), now);
  }
  const std::string what = fmt::format(
      "commit {} of the submodule {} is not in the repository (git submodule update --init "
      "--recursive would put it there)",
      submodule.commit.brief(), support::one_line(submodule.path));
  std::string trouble = "it is not at the submodule's URL";
  bool is_outage = false;
  for (const std::string& url : urls) {
    // Only an address that has worked and is still in use can be expected back.
    try {
      if (fetch_commit(url, mirror_of(url), submodule.commit)) {
        return mirror_of(url);
      }
    } catch (const SourceUnreachable& error) {
      trouble = error.what();
      is_outage |= url == now;
    } catch (const model::InputError& error) {
      trouble = error.what();
      trouble.erase(std::min(trouble.size(), trouble.find('\n')));
      is_outage |= url == now && std::filesystem::exists(own_copy);
    }
  }
  if (is_outage) {
    throw model::HostError(fmt::format("{}: {}", what, trouble));
  }
  throw CheckoutConflict(fmt::format("{}: {}", what, trouble));
}

std::optional<std::filesystem::path> source_of_submodule_at(const Repository& repository,
                                                            const model::CommitId& commit,
                                                            const std::string& path,
                                                            const std::filesystem::path& mirrors) {
  const auto submodules = listed_at(repository, commit.hex());
  const auto submodule = std::ranges::find(submodules, path, &Submodule::path);
  if (submodule == submodules.end() || is_left_out(*submodule, repository.location())) {
    return std::nullopt;
  }
  return source_of(*submodule, repository.location(), mirrors);
}

}  // namespace culprit::history
