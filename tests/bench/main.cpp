#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "bench/scenarios.h"
#include "bench/studies.h"

namespace {

namespace bench = culprit::bench;

std::vector<std::string> scenario_names(bool hard) {
  std::vector<std::string> names;
  for (const bench::Case& each : bench::cases()) {
    if ((each.target == 0) == hard) {
      names.push_back(each.scenario.name);
    }
  }
  return names;
}

int run(int argc, char** argv) {
  CLI::App app("Scores culprit's search and its baselines on simulated histories");
  app.require_subcommand(1)->fallthrough();
  bench::Seeds seeds;
  std::vector<std::string> names;
  std::string path;
  app.add_option("--seeds", seeds.count, "Searches of each kind")->check(CLI::PositiveNumber);
  app.add_option("--first-seed", seeds.first);

  auto* table = app.add_subcommand("table", "The ten scenarios that have a target, or those named");
  table->add_option("scenarios", names);
  table->add_option("--outliers", path, "Recorded noise for the scenario of that name");
  table->callback(
      [&] { bench::study_table(names.empty() ? scenario_names(false) : names, seeds, path); });
  app.add_subcommand("hard", "The hard cases")->callback([&] {
    bench::study_table(scenario_names(true), seeds, {});
  });
  app.add_subcommand("replay", "Recorded noise, in its order")
      ->callback([&] { bench::study_replay(path, seeds); })
      ->add_option("folder", path)
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_subcommand("history", "A history described in a file")
      ->callback([&] { bench::study_history(path, seeds); })
      ->add_option("file", path)
      ->required();
  app.add_subcommand("workers", "Eight workers against one")->callback([&] {
    bench::study_workers(seeds);
  });
  app.add_subcommand("nights", "A year of quiet nights for each seed")->callback([&] {
    bench::study_nights(seeds);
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
