#include "bench/studies.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include "bench/baselines.h"
#include "bench/constants.h"
#include "bench/driver.h"
#include "bench/nights.h"
#include "bench/scenarios.h"
#include "bench/trace.h"
#include "search/stats/numbers.h"

namespace culprit::bench {
namespace {

using search::real;

void print_score(std::string_view name, std::string_view method, const Score& score) {
  const double n = score.searches;
  fmt::print(
      "{:26} {:15} found {:5.1f}%  wrong {:5.3f}  builds {:5.1f}  runs {:6.1f}  cost {:4.0f}", name,
      method, 100 * score.found_share(), score.wrong / n, score.builds / n, score.runs / n,
      score.cost / n);
  fmt::print("{}\n", score.intervals > 0
                         ? fmt::format("  covered {:5.1f}%", 100 * score.covered / score.intervals)
                         : "");
  std::fflush(stdout);
}

void print_all_methods(std::string_view name, const Options& options,
                       const std::function<World(std::size_t)>& draw) {
  const auto print_method = [&](std::string_view label, const auto& method) {
    Score score;
    for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
      World world = draw(seed);
      const double faults = score.faults();
      score.add(world, method(world));
      if (options.trace && label == "culprit" && score.faults() > faults) {
        fmt::print("seed {} misses a step or names an innocent commit\n", seed);
      }
    }
    print_score(name, label, score);
  };
  if (options.baselines && !draw(0).scenario().shape) {
    print_method("pinpoint", pinpoint);
    print_method("pinpoint-tuned", tuned_pinpoint);
    print_method("floor", told_halving);
  }
  print_method("culprit", [&](World& world) {
    return options.trace && options.seeds == 1 ? trace_search(world) : search_in(world);
  });
}

double processor_milliseconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

void study_table(const std::vector<Scenario>& scenarios, const Options& options) {
  for (const Scenario& scenario : scenarios) {
    print_all_methods(scenario.name, options,
                      [&](std::size_t seed) { return World(scenario, seed); });
  }
}

void study_ablation(const std::vector<Scenario>& scenarios, const Options& options) {
  const auto print = [&](std::string_view name, std::string_view change) {
    Score score;
    for (const Scenario& scenario : scenarios) {
      for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds;
           ++seed) {
        World world(scenario, seed);
        score.add(world, search_in(world));
      }
    }
    print_score(name, change, score);
  };
  print("all", "as they are");
  for (const std::string& name : options.constants.empty() ? constant_names() : options.constants) {
    const double usual = constant(name);
    for (const auto& [change, value] : ablations_of(name)) {
      set_constant(name, value);
      print(name, change);
    }
    set_constant(name, usual);
  }
}

void study_estimates(const std::vector<Scenario>& scenarios, const Options& options) {
  for (const Scenario& scenario : scenarios) {
    std::array<double, 3> close{};
    for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
      World world(scenario, seed);
      Driver driver(world);
      std::vector<std::pair<double, double>> guesses;  // What was spent, and what was to come.
      for (auto answer = driver.plan(); !answer.tasks.empty(); answer = driver.plan()) {
        guesses.emplace_back(world.cost(),
                             answer.remaining.builds * scenario.build_cost + answer.remaining.runs);
        driver.carry_out(answer.tasks.front());
      }
      for (std::size_t quarter = 0; quarter < close.size(); ++quarter) {
        const auto [spent, guess] = guesses[guesses.size() * quarter / 4];
        const double ratio = guess / (world.cost() - spent);
        close.at(quarter) += ratio > 0.5 && ratio < 2 ? 100 / real(options.seeds) : 0;
      }
    }
    fmt::print(
        "{:26} within a factor of two: {:3.0f}% at the start, {:3.0f}% after a quarter, {:3.0f}% "
        "halfway\n",
        scenario.name, close[0], close[1], close[2]);
  }
}

void study_measured(const std::filesystem::path& file, const Options& options) {
  for (const double sigma : {0.0, 0.02}) {
    Options own = options;
    own.seeds = sigma == 0 ? 1 : options.seeds;
    print_all_methods(fmt::format("{}, {}% noise", file.stem().string(), 100 * sigma), own,
                      [&](std::size_t seed) { return read_measured(file, sigma, seed); });
  }
}

void study_replay(const std::filesystem::path& folder, const Options& options) {
  const std::filesystem::directory_iterator listing(folder);
  for (const auto& file : std::set<std::filesystem::path>(begin(listing), end(listing))) {
    if (file.extension() == ".csv") {
      Scenario scenario{.recorded = read_noise(file), .in_order = true};
      print_score(file.stem().string(), "flat", play(scenario, options.seeds, options.first_seed));
      scenario.steps = {10};
      print_score(file.stem().string(), "10% step",
                  play(scenario, options.seeds, options.first_seed));
    }
  }
}

void study_workers(const Options& options) {
  for (const std::size_t workers : {1U, 8U}) {
    Score score;
    double elapsed = 0;
    for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
      World world(case_named("netbsd").scenario, seed);
      Driver driver(world);
      score.add(world, driver.search(workers).report);
      elapsed += driver.elapsed;
    }
    print_score(fmt::format("elapsed {:.1f}", elapsed / score.searches),
                fmt::format("{} at a time", workers), score);
  }
}

void study_nights(const Options& options) {
  constexpr std::size_t nights_a_year = 365;
  for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
    World world({.commits = 200 + 20 * nights_a_year, .sigma = 0.03}, seed);
    Nights nights(world, 200, 20);
    nights.next();
    const double builds = real(world.builds());
    const double runs = real(world.runs());
    std::size_t alarms = 0;
    std::size_t standing = 0;
    while (!nights.over()) {
      const model::Report findings = nights.next();
      const std::size_t now = findings.steps.size() + findings.gradual.size();
      alarms += now - std::min(now, standing);
      standing = now;
    }
    fmt::print("year {}: {} false alarms; a night costs {:.2f} builds and {:.1f} runs\n", seed,
               alarms, (real(world.builds()) - builds) / nights_a_year,
               (real(world.runs()) - runs) / nights_a_year);
  }
}

void study_overhead() {
  Scenario scenario = case_named("netbsd").scenario;
  World world(scenario, 0);
  Driver driver(world);
  driver.search();
  for (std::size_t commit = 1; driver.record.builds.size() < 300; commit += 199) {
    driver.carry_out({search::Task::Kind::Build, {{id_of(commit)}}});
    driver.carry_out({search::Task::Kind::Run, {{id_of(commit)}, {id_of(0)}, {id_of(commit)}}});
  }
  constexpr int plans = 20;
  const double time = processor_milliseconds([&] {
    for (int i = 0; i < plans; ++i) {
      driver.plan();
    }
  });
  fmt::print("one plan, {} commits and {} runs: {:.1f} ms\n", driver.record.builds.size(),
             driver.record.runs.size(), time / plans);
  for (const std::size_t commits : {100'000U, 1'000'000U}) {
    scenario.commits = commits;
    fmt::print("all plans of a search of {} commits: {:.0f} ms\n", commits,
               processor_milliseconds([&] { play(scenario, 3); }) / 3);
  }
}

void study_history(const std::filesystem::path& file, const Options& options) {
  print_all_methods(file.stem().string(), options,
                    [&](std::size_t seed) { return read_history(file, seed); });
}

}  // namespace culprit::bench
