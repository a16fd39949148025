// faults_bench [SEEDS [FIRST_SEED [SCENARIO...]]]: how often searches name the right commits, and
// innocent ones, when builds and hosts misbehave. docs/results.md has its table.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "simulation/faulty_world.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::simulation {
namespace {

constexpr std::size_t history_length = 200;

using Random = std::mt19937_64;

std::size_t between(Random& random, std::size_t low, std::size_t high) {
  return std::uniform_int_distribution(low, high)(random);
}

struct Scenario {
  std::string name;
  /// Gets a trial with one step, at a random commit, of 8% to 30% up or down.
  std::function<void(Trial&, Random&)> add_faults;
};

Scenario flaky(std::string name, double before, double after, std::optional<double> asked = {}) {
  return {std::move(name), [=](Trial& trial, Random& /*random*/) {
            trial.faults.flaky_from = trial.faults.steps.begin()->first;
            trial.faults.steps.clear();
            trial.faults.failure_rate = before;
            trial.faults.later_failure_rate = after;
            trial.asked_failure_rate = asked;
          }};
}

std::vector<Scenario> scenarios() {
  return {{"no-fault", [](Trial& /*trial*/, Random& /*random*/) {}},
          {"stamped", [](Trial& trial, Random& /*random*/) { trial.faults.stamped = true; }},
          {"environment",
           [](Trial& trial, Random& random) {
             trial.faults.environment_moves_at = between(random, 4, 30);
             trial.faults.environment_factor = between(random, 0, 1) == 0 ? 1.3 : 0.9;
             trial.faults.stamped = between(random, 0, 1) == 0;
           }},
          {"lucky-builds", [](Trial& trial, Random& /*random*/) { trial.faults.odd_builds = 0.2; }},
          {"lucky-stamped",
           [](Trial& trial, Random& /*random*/) {
             trial.faults.odd_builds = 0.2;
             trial.faults.stamped = true;
           }},
          {"outage",
           [](Trial& trial, Random& random) {
             trial.faults.outage_from = between(random, 4, 30);
             trial.faults.outage_length = between(random, 1, 60);
             const std::size_t hits = between(random, 0, 2);
             trial.faults.outage_of_builds = hits != 0;
             trial.faults.outage_of_runs = hits != 1;
           }},
          {"always-10%", [](Trial& trial, Random& /*random*/) { trial.faults.failure_rate = 0.1; }},
          flaky("0-to-50%", 0, 0.5),
          flaky("5-to-50%", 0.05, 0.5),
          {"0-to-33%-slow",
           [](Trial& trial, Random& random) {
             flaky("", 0, 1.0 / 3).add_faults(trial, random);
             trial.faults.stalls = true;
           }},
          flaky("0-to-5%", 0, 0.05, 0.05)};
}

void measure(const Scenario& scenario, const std::filesystem::path& repository,
             const std::vector<std::string>& commits, std::size_t first_seed, std::size_t seeds) {
  double found = 0;
  double innocent = 0;
  double builds = 0;
  double runs = 0;
  double moves = 0;
  for (std::size_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    Random random(seed);
    const auto culprit = model::CommitId::from_hex(commits[between(random, 1, history_length)]);
    const double size = 1 + static_cast<double>(between(random, 8, 30)) / 100;
    Trial trial{.repository = repository,
                .range = commits.front() + ".." + commits.back(),
                .faults = {.steps = {{culprit, between(random, 0, 1) == 0 ? size : 1 / size}}},
                .seed = seed};
    scenario.add_faults(trial, random);
    const Searched searched = search_to_the_end(trial);
    const auto named = searched.named();
    found += static_cast<double>(named.count(culprit));
    innocent += static_cast<double>(named.size() - named.count(culprit));
    builds += static_cast<double>(searched.report.cost.builds);
    runs += static_cast<double>(searched.report.cost.runs);
    moves += searched.report.environment_moved_at ? 1 : 0;
    if (named != std::set{culprit} || !searched.report.finished) {
      fmt::print(stderr, "{}: seed {} names {} of 1 and {} innocent, after {} runs\n",
                 scenario.name, seed, named.count(culprit), named.size() - named.count(culprit),
                 searched.runs_made);
    }
  }
  const auto all = static_cast<double>(seeds);
  fmt::print("| {} | {:.1f}% | {:.3f} | {:.0f} | {:.0f} | {:.0f}% |\n", scenario.name,
             100 * found / all, innocent / all, builds / all, runs / all, 100 * moves / all);
  std::fflush(stdout);
}

void run_bench(const std::vector<std::string>& words) {
  const char* level = std::getenv("CULPRIT_BENCH_LOG");
  spdlog::set_level(spdlog::level::from_str(level == nullptr ? "off" : level));
  const vm::TemporaryFolder folder("/dev/shm");
  testing::GitRepo repo(folder.path() / "repo");
  std::vector<std::map<std::string, std::string>> changes;
  for (std::size_t i = 0; i <= history_length; ++i) {
    changes.push_back({{"notes", std::to_string(i)}});
  }
  const std::vector<std::string> commits = repo.commit_each(changes);
  fmt::print("| Scenario | Found | Innocent | Builds | Runs | Move reported |\n");
  for (const Scenario& scenario : scenarios()) {
    if (words.size() <= 2 || std::ranges::count(words, scenario.name) > 0) {
      measure(scenario, repo.path(), commits, words.size() > 1 ? std::stoul(words[1]) : 1,
              words.empty() ? 300 : std::stoul(words[0]));
    }
  }
}

}  // namespace
}  // namespace culprit::simulation

int main(int count, char** words) {
  try {
    culprit::simulation::run_bench({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
