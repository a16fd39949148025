// history_bench path                     walks made-up lines of 100,000 and 1,000,000 commits
// history_bench checkout REPO OLD NEW    moves between two commits, beside `git checkout`
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "history/checkout.h"
#include "history/git_program.h"
#include "history/repository.h"
#include "vm/host/files.h"

namespace culprit::history {
namespace {

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void make_line(const std::filesystem::path& folder, std::size_t commits) {
  std::string stream;
  for (std::size_t i = 0; i <= commits; ++i) {
    stream += fmt::format(
        "commit refs/heads/main\ncommitter Benchmark <bench@example.org> {} +0000\n"
        "data <<END\nChange {}\nEND\n{}",
        1'000'000'000 + i, i, i == 0 ? "reset refs/tags/old\nfrom refs/heads/main\n" : "");
  }
  create_repository(folder, "bare = true\n");
  run_git(git_command(folder, {"fast-import", "--quiet"}), std::move(stream));
}

void bench_path() {
  const vm::TemporaryFolder folder;
  double previous = 0;
  for (const std::size_t commits : {100'000, 1'000'000}) {
    const std::filesystem::path repo = folder.path() / std::to_string(commits);
    make_line(repo, commits);
    std::size_t length = 0;
    const double ours = seconds_of([&] {
      const Repository repository = Repository::open(repo);
      const Range range = repository.resolve_range("old..main");
      length = repository.path(range.old_end, range.new_end).size();
    });
    const double gits = seconds_of([&] {
      run_git(git_command(repo, {"rev-list", "--count", "--first-parent", "old..main"}));
    });
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{} commits: {:.2f} s, {:.2f} times git rev-list, peak memory {} MiB{}\n",
               length - 1, ours, ours / gits, usage.ru_maxrss / 1024,
               previous > 0 ? fmt::format(", {:.1f} times the last", ours / previous) : "");
    previous = ours;
  }
}

void bench_checkout(const std::filesystem::path& path, const std::string& one,
                    const std::string& other) {
  constexpr std::size_t rounds = 15;
  const Repository repository = Repository::open(path);
  const std::array commits{repository.resolve(one), repository.resolve(other)};
  const vm::TemporaryFolder folder;
  const std::filesystem::path clone = folder.path() / "git";
  vm::run({.arguments = {"git", "clone", "--shared", repository.location(), clone}});
  const Checkout checkout(repository.location(), folder.path() / "ours", folder.path());

  std::array<std::vector<double>, 3> times;
  for (std::size_t round = 0; round < 2 * rounds; ++round) {
    const model::CommitId& commit = commits.at(round % 2);
    const bool clean = round / 2 % 2 == 1;
    times[0].push_back(seconds_of(
        [&] { run_git(git_command(clone, {"checkout", "--quiet", "--detach", commit.hex()})); }));
    times.at(clean ? 2 : 1).push_back(seconds_of([&] {
      checkout.move_to(commit, clean ? Checkout::Leftovers::Remove : Checkout::Leftovers::Keep);
    }));
  }
  const auto median = [](std::vector<double> values) {
    std::ranges::sort(values);
    return 1000 * values[values.size() / 2];
  };
  fmt::print("{} files, of which {} differ; git checkout: {:.1f} ms\n", checkout.files().size(),
             repository.changed_files(commits[0], commits[1]).size(), median(times[0]));
  fmt::print("keeping leftovers: {:.1f} ms, {:.2f} times git\n", median(times[1]),
             median(times[1]) / median(times[0]));
  fmt::print("removing leftovers: {:.1f} ms, {:.2f} times git\n", median(times[2]),
             median(times[2]) / median(times[0]));
}

}  // namespace
}  // namespace culprit::history

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 1 && arguments[0] == "path") {
    culprit::history::bench_path();
  } else if (arguments.size() == 4 && arguments[0] == "checkout") {
    culprit::history::bench_checkout(arguments[1], arguments[2], arguments[3]);
  } else {
    std::fputs("usage: history_bench path | history_bench checkout REPO OLD NEW\n", stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
