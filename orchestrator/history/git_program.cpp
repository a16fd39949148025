#include "history/git_program.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <utility>

#include "history/libgit.h"
#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

/// The tags of `repository` as a packed-refs file.
std::string packed_tags(git_repository* repository) {
  std::string packed;
  const auto add = [](const char* name, git_oid* target, void* text) {
    *static_cast<std::string*>(text) += fmt::format("{} {}\n", to_id(*target).hex(), name);
    return 0;
  };
  check(git_tag_foreach(repository, add, &packed), "list the tags");
  return packed;
}

}  // namespace

const std::vector<std::string>& repository_variables() {
  static const std::vector<std::string> names{
      "GIT_DIR",        "GIT_WORK_TREE",        "GIT_COMMON_DIR",
      "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
      "GIT_NAMESPACE",  "GIT_PREFIX",           "GIT_QUARANTINE_PATH"};
  return names;
}

vm::Command git_command(const std::filesystem::path& folder, std::vector<std::string> arguments) {
  // Naming the repository keeps git from going on to an enclosing one if ours is damaged.
  const bool has_tree = std::filesystem::exists(folder / ".git");
  arguments.insert(arguments.begin(), {"git", has_tree ? "--git-dir=.git" : "--git-dir=."});
  return {.arguments = std::move(arguments),
          .folder = folder,
          .env = {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}},
          .unset_env = repository_variables()};
}

std::string run_git(const vm::Command& command, std::string input) {
  vm::Output output = vm::run(command, {.input = std::move(input), .limit = std::size_t{1} << 30U});
  if (!output.exit.ok()) {
    throw model::HostError(fmt::format("git {} failed in {}: {}", command.arguments.at(2),
                                       command.folder.string(), complaint_of(output)));
  }
  if (output.out.ends_with('\n')) {
    output.out.pop_back();
  }
  return std::move(output.out);
}

std::string complaint_of(const vm::Output& output) {
  constexpr std::size_t longest = 1000;
  const std::string said = boost::trim_copy(support::printable(
      output.err.substr(output.err.size() - std::min(output.err.size(), longest))));
  return said.empty() ? "it " + vm::describe(output.exit) : said;
}

void create_repository(const std::filesystem::path& git_folder, const std::string& config) {
  std::filesystem::create_directories(git_folder / "objects" / "info");
  std::filesystem::create_directories(git_folder / "refs");
  vm::publish_file(git_folder / "config",
                   "[core]\nrepositoryformatversion = 0\nhooksPath = /dev/null\n" + config);
  if (!std::filesystem::exists(git_folder / "HEAD")) {
    vm::publish_file(git_folder / "HEAD", "ref: refs/heads/main\n");
  }
}

void borrow_objects(const std::filesystem::path& git_folder, git_repository* source) {
  const auto from = std::filesystem::canonical(git_repository_commondir(source));
  vm::publish_file(git_folder / "objects/info/alternates", (from / "objects").string() + '\n');
  vm::publish_file(git_folder / "packed-refs", packed_tags(source));
  std::filesystem::remove(git_folder / "shallow");
  if (std::filesystem::exists(from / "shallow")) {
    vm::publish_file(git_folder / "shallow", vm::read_file(from / "shallow"));
  }
}

}  // namespace culprit::history
