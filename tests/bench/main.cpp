#include <cstdio>
#include <exception>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "bench/constants.h"
#include "bench/scenarios.h"
#include "bench/studies.h"

namespace {

namespace bench = culprit::bench;

/// Each name is a scenario or a group of them.
std::vector<bench::Scenario> scenarios_named(const std::vector<std::string>& names) {
  static const std::map<std::string, bench::Group> groups{{"lines", bench::Group::Lines},
                                                          {"hard", bench::Group::Hard},
                                                          {"real", bench::Group::Real},
                                                          {"unseen", bench::Group::Unseen},
                                                          {"hints", bench::Group::Hints}};
  std::vector<bench::Scenario> scenarios;
  for (const std::string& name : names) {
    if (!groups.contains(name)) {
      scenarios.push_back(bench::case_named(name).scenario);
      continue;
    }
    for (const bench::Case& each : bench::cases()) {
      if (each.group == groups.at(name)) {
        scenarios.push_back(each.scenario);
      }
    }
  }
  return scenarios;
}

int run(int argc, char** argv) {
  CLI::App app("Scores culprit's search and its baselines on simulated histories");
  app.require_subcommand(1)->fallthrough();
  bench::Options options;
  std::vector<std::string> names{"lines", "real"};
  std::string path;
  std::string noise;
  std::string graph;
  app.add_option("--seeds", options.seeds, "Searches of each kind")->check(CLI::PositiveNumber);
  app.add_option("--first-seed", options.first_seed);
  app.add_flag("--baselines", options.baselines, "Also score other methods, on lines");
  app.add_flag("--trace", options.trace, "List the seeds that go wrong; with one seed, each task");
  app.add_option("--outliers", noise, "Recorded noise for the scenario of that name");
  app.add_option("--graph", graph, "A real graph in place of the generated ones");
  app.add_option("--set", "NAME=VALUE for one of the planner's constants")
      ->take_all()
      ->each(bench::assign_constant);
  app.add_option("--constants", options.constants, "Ablate only these")->delimiter(',');

  const auto on_scenarios = [&](const char* name, const char* help, auto study) {
    const auto callback = [&, study] {
      std::vector<bench::Scenario> scenarios = scenarios_named(names);
      for (bench::Scenario& scenario : scenarios) {
        if (scenario.name == "outliers" && !noise.empty()) {
          scenario.recorded = bench::read_noise(noise);
        }
        if (scenario.merges && !graph.empty()) {
          scenario.shape = std::make_shared<bench::Shape>(bench::read_shape(graph));
        }
      }
      study(scenarios, options);
    };
    app.add_subcommand(name, help)
        ->callback(callback)
        ->add_option("scenarios", names, "Names, or the groups lines, hard, real and unseen");
  };
  const auto on_path = [&](const char* name, const char* help, auto study) {
    app.add_subcommand(name, help)
        ->callback([&, study] { study(path, options); })
        ->add_option("path", path)
        ->required()
        ->check(CLI::ExistingPath);
  };
  on_scenarios("table", "What is found, and at what cost", bench::study_table);
  on_scenarios("ablate",
               "The same in sum, with each constant switched off, or else halved and doubled",
               bench::study_ablation);
  on_scenarios("estimates", "How well the work to come is guessed", bench::study_estimates);
  on_path("measured", "A real history of which every commit was measured", bench::study_measured);
  on_path("replay", "A folder of recorded noise, in its order", bench::study_replay);
  on_path("history", "A history described in a file", bench::study_history);
  app.add_subcommand("workers", "Eight workers against one")->callback([&] {
    bench::study_workers(options);
  });
  app.add_subcommand("nights", "A year of quiet nights for each seed")->callback([&] {
    bench::study_nights(options);
  });
  app.add_subcommand("overhead", "The time that planning takes")->callback(bench::study_overhead);
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fputs(fmt::format("search_bench: {}\n", error.what()).c_str(), stderr);
    return 2;
  }
}
