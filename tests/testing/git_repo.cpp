#include "testing/git_repo.h"

#include <fmt/format.h>

#include <sstream>
#include <stdexcept>
#include <utility>

#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::testing {
namespace {

constexpr std::int64_t between_commits = 3600;

}  // namespace

GitRepo::GitRepo(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  git({"init", "--quiet", "--initial-branch=main"});
}

std::string GitRepo::git(const std::vector<std::string>& arguments,
                         const std::string& input) const {
  const std::string date = fmt::format("@{} +0000", time_);
  vm::Command command{.arguments = {"git", "-c", "protocol.file.allow=always"},
                      .folder = folder_,
                      .env = {{"GIT_CONFIG_GLOBAL", "/dev/null"},
                              {"GIT_CONFIG_SYSTEM", "/dev/null"},
                              {"GIT_AUTHOR_NAME", "Test history"},
                              {"GIT_AUTHOR_EMAIL", "test@example.org"},
                              {"GIT_AUTHOR_DATE", date},
                              {"GIT_COMMITTER_NAME", "Test history"},
                              {"GIT_COMMITTER_EMAIL", "test@example.org"},
                              {"GIT_COMMITTER_DATE", date}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  vm::Output output = vm::run(command, {.input = input});
  if (!output.exit.ok()) {
    throw std::runtime_error(fmt::format("git {}: {}{}", arguments.at(0), output.out, output.err));
  }
  if (output.out.ends_with('\n')) {
    output.out.pop_back();
  }
  return output.out;
}

std::string GitRepo::commit(const std::string& message,
                            const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    vm::write_file(folder_ / name, text);
  }
  git({"add", "--all"});
  git({"commit", "--quiet", "--allow-empty", "--message", message});
  time_ += between_commits;
  return git({"rev-parse", "HEAD"});
}

std::vector<std::string> GitRepo::commit_each(
    const std::vector<std::map<std::string, std::string>>& changes) {
  const std::string branch = git({"symbolic-ref", "HEAD"});
  const std::string tip = git({"for-each-ref", "--format=%(objectname)", branch});
  std::string stream;
  for (std::size_t i = 0; i < changes.size(); ++i, time_ += between_commits) {
    stream += fmt::format(
        "commit {}\ncommitter Test history <test@example.org> {} +0000\n"
        "data <<END\nChange {}\nEND\n{}",
        branch, time_, i, i == 0 && !tip.empty() ? "from " + tip + "\n" : "");
    for (const auto& [name, text] : changes[i]) {
      stream += fmt::format("M 644 inline {}\ndata {}\n{}\n", name, text.size(), text);
    }
  }
  git({"fast-import", "--quiet"}, stream);
  git({"reset", "--quiet", "--hard"});
  std::istringstream lines(git({"rev-list", "--reverse", "--first-parent",
                                fmt::format("--max-count={}", changes.size()), "HEAD"}));
  std::vector<std::string> hashes;
  for (std::string hash; lines >> hash;) {
    hashes.push_back(hash);
  }
  return hashes;
}

std::string GitRepo::merge(const std::vector<std::string>& branches) {
  std::vector<std::string> arguments{"merge", "--quiet", "--no-ff", "--no-edit"};
  arguments.insert(arguments.end(), branches.begin(), branches.end());
  git(arguments);
  time_ += between_commits;
  return git({"rev-parse", "HEAD"});
}

}  // namespace culprit::testing
