#include "history/lfs.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>

#include "history/libgit.h"
#include "history/repository.h"
#include "model/errors.h"

namespace culprit::history {

vm::Command with_lfs(vm::Command git, const std::filesystem::path& repository) {
  if (!vm::find_program("git-lfs")) {
    throw model::InputError(
        "the commit keeps files in Git LFS, and git-lfs is not on PATH; on Debian: sudo apt-get "
        "install git-lfs");
  }
  const Repository source = Repository::open(repository);
  const std::string remote = source.remote_url();
  // git-lfs finds the repository's own store through the checkout's alternates. The rest goes by
  // the environment, since an address may hold a password.
  std::map<std::string, std::string> settings{
      {"filter.lfs.process", "git-lfs filter-process"},
      {"filter.lfs.required", "true"},
      {"lfs.fetchinclude", ""},
      {"lfs.fetchexclude", ""},
      {"lfs.skipdownloaderrors", "false"},
      {"remote.origin.url",
       remote.empty() ? "file://" + source.git_folder().parent_path().string() : remote}};
  for (const char* name : {"lfs.url", "remote.origin.lfsurl"}) {
    if (const std::string value = config_value(config_of(source.handle()), name); !value.empty()) {
      settings[name] = value;
    }
  }
  for (std::size_t index = 0; const auto& [name, value] : settings) {
    git.env[fmt::format("GIT_CONFIG_KEY_{}", index)] = name;
    git.env[fmt::format("GIT_CONFIG_VALUE_{}", index++)] = value;
  }
  git.env["GIT_CONFIG_COUNT"] = std::to_string(settings.size());
  git.unset_env.emplace_back("GIT_LFS_SKIP_SMUDGE");
  return git;
}

bool is_lost_in_lfs(const std::string& complaint) {
  static const RE2 lost(R"(missing object|[Oo]bject does not exist|\[4(?:04|10)\])", RE2::Latin1);
  return RE2::PartialMatch(complaint, lost);
}

}  // namespace culprit::history
