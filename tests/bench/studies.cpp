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
#include "bench/driver.h"
#include "bench/nights.h"
#include "bench/scenarios.h"
#include "bench/trace.h"
#include "search/stats/numbers.h"

namespace culprit::bench {
namespace {

using search::real;
using search::Tuning;

/// A constant, with the value at which it has no effect if there is one.
struct Constant {
  std::string_view name;
  double Tuning::* field;
  std::optional<double> off;
};

const std::array constants{Constant{"series_odds", &Tuning::series_odds, 0},
                           Constant{"cancelling", &Tuning::cancelling, 0},
                           Constant{"hint_doubt", &Tuning::hint_doubt},
                           Constant{"hint_trust", &Tuning::hint_trust},
                           Constant{"least_step", &Tuning::least_step, 1},
                           Constant{"outlier_caution", &Tuning::outlier_caution, 1},
                           Constant{"jitter_caution", &Tuning::jitter_caution, 1},
                           Constant{"selection_caution", &Tuning::selection_caution, 1},
                           Constant{"largest_by_jitter", &Tuning::largest_by_jitter},
                           Constant{"least_background", &Tuning::least_background, 1},
                           Constant{"noise_caution", &Tuning::noise_caution, 0},
                           Constant{"lessening", &Tuning::lessening, 0},
                           Constant{"cancelling_apart", &Tuning::cancelling_apart, 0},
                           Constant{"lessened_size", &Tuning::lessened_size},
                           Constant{"lessened_deviation", &Tuning::lessened_deviation},
                           Constant{"pursue_from", &Tuning::pursue_from},
                           Constant{"doubt_worth", &Tuning::doubt_worth},
                           Constant{"worth_beside_one_step", &Tuning::worth_beside_one_step, 1},
                           Constant{"worth_beside_creep", &Tuning::worth_beside_creep, 1},
                           Constant{"worth_of_seen_doubt", &Tuning::worth_of_seen_doubt, 1},
                           Constant{"aim", &Tuning::aim, 1},
                           Constant{"branch_discount", &Tuning::branch_discount, 0},
                           Constant{"doubt_about_slow_runs", &Tuning::doubt_about_slow_runs, 1e9}};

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
    return options.trace && options.seeds == 1 ? trace_search(world, options.tuning)
                                               : search_in(world, options.tuning);
  });
}

double processor_milliseconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

void set_constant(Tuning& tuning, const std::string& assignment) {
  std::map<std::string, double*> fields;
  for (const Constant& constant : constants) {
    fields.emplace(constant.name, &(tuning.*constant.field));
  }
  for (std::size_t i = 0; i < tuning.backgrounds.size(); ++i) {
    search::Background& background = tuning.backgrounds.at(i);
    const std::string number = "." + std::to_string(i);
    fields.insert({{"prior" + number, &background.prior},
                   {"steps" + number, &background.steps},
                   {"jitter" + number, &background.jitter},
                   {"wander" + number, &background.wander},
                   {"small_changes" + number, &background.small_changes},
                   {"trend_odds" + number, &background.trend_odds}});
  }
  const std::size_t sign = assignment.find('=');
  const auto field = fields.find(assignment.substr(0, sign));
  if (sign == std::string::npos || field == fields.end()) {
    throw std::invalid_argument(
        fmt::format("cannot set \"{}\"; write NAME=VALUE with a field of search::Tuning, or one of "
                    "a background and its number, such as jitter.2",
                    assignment));
  }
  *field->second = std::stod(assignment.substr(sign + 1));
}

void study_table(const std::vector<Scenario>& scenarios, const Options& options) {
  for (const Scenario& scenario : scenarios) {
    print_all_methods(scenario.name, options,
                      [&](std::size_t seed) { return World(scenario, seed); });
  }
}

void study_ablation(const std::vector<Scenario>& scenarios, const Options& options) {
  const auto print = [&](std::string_view name, const Tuning& tuning) {
    Score score;
    for (const Scenario& scenario : scenarios) {
      for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds;
           ++seed) {
        World world(scenario, seed);
        score.add(world, search_in(world, tuning));
      }
    }
    print_score("without", name, score);
  };
  print("nothing", options.tuning);
  for (const Constant& constant : constants) {
    if (constant.off) {
      Tuning tuning = options.tuning;
      tuning.*constant.field = *constant.off;
      print(constant.name, tuning);
    }
  }
}

void study_estimates(const std::vector<Scenario>& scenarios, const Options& options) {
  for (const Scenario& scenario : scenarios) {
    std::array<double, 3> close{};
    for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
      World world(scenario, seed);
      Driver driver(world, options.tuning);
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
      print_score(file.stem().string(), "flat",
                  play(scenario, options.seeds, options.first_seed, options.tuning));
      scenario.steps = {10};
      print_score(file.stem().string(), "10% step",
                  play(scenario, options.seeds, options.first_seed, options.tuning));
    }
  }
}

void study_workers(const Options& options) {
  for (const std::size_t workers : {1U, 8U}) {
    Score score;
    double elapsed = 0;
    for (std::size_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
      World world(case_named("netbsd").scenario, seed);
      Driver driver(world, options.tuning);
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
    nights.driver.question.tuning = options.tuning;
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
