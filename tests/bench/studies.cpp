#include "bench/studies.h"

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "bench/baselines.h"
#include "bench/driver.h"
#include "bench/nights.h"
#include "bench/scenarios.h"
#include "search/choose/line_planner.h"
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

void print_all_methods(std::string_view name, const Seeds& seeds,
                       const std::function<World(std::size_t)>& draw) {
  const auto print_method = [&](std::string_view label, const auto& method) {
    Score score;
    for (std::size_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
      World world = draw(seed);
      score.add(world, method(world));
    }
    print_score(name, label, score);
  };
  print_method("pinpoint", pinpoint);
  print_method("pinpoint-tuned", tuned_pinpoint);
  print_method("floor", told_halving);
  print_method("culprit", [](World& world) { return Driver(world).search().findings; });
}

double processor_milliseconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

void study_table(const std::vector<std::string>& names, const Seeds& seeds,
                 const std::filesystem::path& outliers) {
  for (const std::string& name : names) {
    Scenario scenario = case_named(name).scenario;
    if (name == "outliers" && !outliers.empty()) {
      scenario.recorded = read_noise(outliers);
    }
    print_all_methods(name, seeds, [&](std::size_t seed) { return World(scenario, seed); });
  }
}

void study_replay(const std::filesystem::path& folder, const Seeds& seeds) {
  const std::filesystem::directory_iterator listing(folder);
  for (const auto& file : std::set<std::filesystem::path>(begin(listing), end(listing))) {
    if (file.extension() == ".csv") {
      Scenario scenario{.recorded = read_noise(file), .in_order = true};
      print_score(file.stem().string(), "flat", play(scenario, seeds.count, seeds.first));
      scenario.steps = {10};
      print_score(file.stem().string(), "10% step", play(scenario, seeds.count, seeds.first));
    }
  }
}

void study_workers(const Seeds& seeds) {
  for (const std::size_t workers : {1U, 8U}) {
    Score score;
    double elapsed = 0;
    for (std::size_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
      World world(case_named("netbsd").scenario, seed);
      Driver driver(world);
      score.add(world, driver.search(workers).findings);
      elapsed += driver.elapsed;
    }
    print_score(fmt::format("elapsed {:.1f}", elapsed / score.searches),
                fmt::format("{} at a time", workers), score);
  }
}

void study_nights(const Seeds& seeds) {
  constexpr std::size_t nights_a_year = 365;
  for (std::size_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    World world({.commits = 200 + 20 * nights_a_year, .sigma = 0.03}, seed);
    Nights nights(world, 200, 20);
    nights.next();
    const double builds = real(world.builds());
    const double runs = real(world.runs());
    std::size_t alarms = 0;
    std::size_t standing = 0;
    while (!nights.over()) {
      const model::LineFindings findings = nights.next();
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
  for (std::size_t commit = 1; driver.evidence.builds.size() < 300; commit += 199) {
    driver.carry_out({model::LineProbe::Kind::Build, {commit}});
    driver.carry_out({model::LineProbe::Kind::Run, {commit, 0, commit}});
  }
  constexpr int plans = 20;
  const double time = processor_milliseconds([&] {
    for (int i = 0; i < plans; ++i) {
      search::plan_line(driver.evidence, driver.policy);
    }
  });
  fmt::print("one plan, {} commits and {} runs: {:.1f} ms\n", driver.evidence.builds.size(),
             driver.evidence.runs.size(), time / plans);
  for (const std::size_t commits : {100'000U, 1'000'000U}) {
    scenario.commits = commits;
    fmt::print("all plans of a search of {} commits: {:.0f} ms\n", commits,
               processor_milliseconds([&] { play(scenario, 3); }) / 3);
  }
}

void study_history(const std::filesystem::path& file, const Seeds& seeds) {
  print_all_methods(file.stem().string(), seeds,
                    [&](std::size_t seed) { return read_history(file, seed); });
}

}  // namespace culprit::bench
