#include "bench/scenarios.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>
#include <boost/algorithm/string.hpp>

#include "search/stats/numbers.h"

namespace culprit::bench {
namespace {

std::ifstream open_input(const std::filesystem::path& file) {
  std::ifstream input(file);
  if (!input) {
    throw std::invalid_argument(fmt::format("cannot read {}", file.string()));
  }
  return input;
}

struct History {
  Scenario scenario{.name = "history"};
  std::vector<std::pair<std::size_t, double>> steps;
  std::vector<Bracket> broken;

  bool read(const std::string& key, std::istream& words) {
    if (key == "commits") {
      words >> scenario.commits;
    } else if (key == "step") {
      auto& [commit, percent] = steps.emplace_back();
      words >> commit >> percent;
    } else if (key == "broken") {
      auto& [first, last] = broken.emplace_back();
      words >> first >> last;
    } else if (key == "noise" || key == "jitter") {
      double percent = 0;
      words >> percent;
      (key == "noise" ? scenario.sigma : scenario.jitter) = percent / 100;
    } else if (key == "build_cost") {
      words >> scenario.build_cost;
    } else {
      return false;
    }
    return !words.fail();
  }
};

/// Adds some of the cases again, with each kind of hints.
std::vector<Case> with_hinted(std::vector<Case> all) {
  for (const char* name : {"single", "netbsd", "busy-merges"}) {
    for (const auto& [suffix, hinting] :
         {std::pair("-useful", Hinting::Useful), std::pair("-useless", Hinting::Useless),
          std::pair("-misleading", Hinting::Misleading)}) {
      Scenario scenario = std::ranges::find(all, name, [](const Case& each) {
                            return each.scenario.name;
                          })->scenario;
      scenario.name += suffix;
      scenario.hinting = hinting;
      all.push_back({scenario, Group::Hints});
    }
  }
  return all;
}

}  // namespace

const std::vector<Case>& cases() {
  static const std::vector<Case> all = with_hinted({
      // NetBSD-current, 2016 to 2019: the sizes and dates are those that Andreas Gustafsson
      // reported; the number of commits, the noise and the small steps are assumed.
      {{.name = "netbsd",
        .commits = 40'000,
        .steps = {7, 9, 38, 5, 12, 5, -5},
        .places = {.0920, .4780, .5110, .5140, .8120, .8136, .9320},
        .shift = .03,
        .small_steps = 40,
        .small_total = 16.6,
        .buried = 3,
        .build_cost = 1},
       Group::Lines},
      {{.name = "single", .steps = {10}, .sigma = .02}, Group::Lines},
      {{.name = "iperf",
        .commits = 8000,
        .steps = {-7, -6},
        .sigma = .06,
        .higher_is_better = true},
       Group::Lines},
      {{.name = "flat", .commits = 5000, .sigma = .03}, Group::Lines},
      {{.name = "cancelling",
        .commits = 5000,
        .steps = {10, -9.09},
        .places = {.40, .55},
        .shift = .3,
        .sigma = .02},
       Group::Lines},
      {{.name = "broken",
        .commits = 5000,
        .steps = {8, 15, -10},
        .sigma = .02,
        .broken = .15,
        .flaky = .1},
       Group::Lines},
      {{.name = "outliers",
        .commits = 5000,
        .steps = {6, 12},
        .sigma = .018,
        .slow_share = .12,
        .slow_least = .04,
        .slow_most = .35},
       Group::Lines},
      {{.name = "gradual", .commits = 5000, .steps = {8}, .small_steps = 60, .small_total = 20},
       Group::Lines},
      {{.name = "exact", .commits = 5000, .steps = {6, 20, -8}, .sigma = 0}, Group::Lines},
      {{.name = "drift", .commits = 5000, .steps = {8, 12}, .drift = .06}, Group::Lines},

      {{.name = "one-commit", .commits = 1, .steps = {6}, .sigma = .02}},
      {{.name = "five-commits", .commits = 5, .steps = {5, -8}, .sigma = .02}},
      {{.name = "five-flat", .commits = 5, .sigma = .03}},
      {{.name = "consecutive",
        .commits = 5000,
        .steps = {6, 10, 5},
        .consecutive = true,
        .sigma = .02}},
      {{.name = "very-ends", .steps = {6, -6}, .places = {.001, 1}, .sigma = .02}},
      {{.name = "threshold", .commits = 3000, .steps = {5}, .sigma = .03}},
      {{.name = "twenty", .commits = 10'000, .steps = {6,  9, -7,  12, 5,  20, -10, 8,  6,  -5,
                                                       15, 7, -12, 9,  30, -6, 5,   11, -8, 7}}},
      {{.name = "dozen",
        .commits = 20'000,
        .steps = {6, 7, 8, 9, 11, 12, 14, 17, 19, 22, 26, 30},
        .sigma = .015,
        .shuffled = true}},
      {{.name = "lucky-builds",
        .commits = 200,
        .steps = {12},
        .jitter = 0,
        .shuffled = true,
        .odd_builds = .2}},
      {{.name = "lucky-alike",
        .commits = 200,
        .steps = {8},
        .jitter = 0,
        .shuffled = true,
        .odd_builds = .2}},
      {{.name = "lucky-long",
        .commits = 5000,
        .steps = {10},
        .jitter = 0,
        .shuffled = true,
        .odd_builds = .2}},
      {{.name = "wild-drift", .commits = 2000, .steps = {7, -10}, .drift = .15}},
      {{.name = "stamped", .steps = {8, -12}, .stamped = true}},
      {{.name = "jitter", .commits = 5000, .steps = {15, 20}, .jitter = .02}},
      {{.name = "jitter-flat", .commits = 5000, .jitter = .02}},
      {{.name = "two-modes",
        .commits = 5000,
        .steps = {8, 12},
        .slow_share = .3,
        .slow_least = .1,
        .slow_most = .1}},
      {{.name = "run-order", .commits = 3000, .steps = {8, 12}, .cold_start = .08}},
      {{.name = "stray-zeros", .commits = 3000, .steps = {8, 12}, .zeros = .05}},
      {{.name = "kernel",
        .commits = 2000,
        .steps = {7, 23, -7},
        .places = {.2, .5, .8},
        .shift = .15,
        .sigma = 0,
        .jitter = .01,
        .build_cost = 8}},

      {{.name = "one", .commits = 10'000, .steps = {10}, .merges = true}, Group::Real},
      {{.name = "four", .commits = 10'000, .steps = {8, 25, -14, 10}, .sigma = .02, .merges = true},
       Group::Real},
      {{.name = "old-bases",
        .commits = 10'000,
        .steps = {8, 15},
        .merges = true,
        .earlier = {-25, 12, -9, 30}},
       Group::Real},
      {{.name = "breakages", .commits = 10'000, .steps = {10, 15}, .merges = true, .breakages = 6},
       Group::Real},
      {{.name = "busy-exact", .commits = 300, .sigma = 0, .jitter = 0, .changes = 25}, Group::Real},
      {{.name = "busy-noisy", .commits = 300, .sigma = .02, .changes = 25}, Group::Real},

      {{.name = "small-project",
        .commits = 300,
        .steps = {-6, 12},
        .sigma = .015,
        .merges = true,
        .earlier = {20}},
       Group::Unseen},
      {{.name = "busy-merges",
        .commits = 3000,
        .steps = {15},
        .changes = 12,
        .merges = true,
        .breakages = 2},
       Group::Unseen},
      {{.name = "rough-merges",
        .commits = 5000,
        .steps = {9, -18, 30},
        .sigma = .025,
        .slow_share = .05,
        .slow_least = .05,
        .slow_most = .3,
        .flaky = .05,
        .merges = true,
        .earlier = {10, -10}},
       Group::Unseen},
      {{.name = "dear-builds",
        .commits = 1500,
        .steps = {7},
        .sigma = .03,
        .build_cost = 40,
        .changes = 8},
       Group::Unseen},
  });
  return all;
}

const Case& case_named(std::string_view name) {
  const auto found =
      std::ranges::find(cases(), name, [](const Case& c) { return c.scenario.name; });
  if (found == cases().end()) {
    throw std::invalid_argument(fmt::format("no scenario is called {}", name));
  }
  return *found;
}

std::vector<double> read_noise(const std::filesystem::path& file) {
  std::ifstream input = open_input(file);
  std::string heading;
  std::getline(input, heading);
  std::vector<double> values;
  for (double value = 0; input >> value && value > 0;) {
    values.push_back(value);
  }
  if (values.empty() || !input.eof()) {
    throw std::invalid_argument(
        fmt::format("{}: expected a heading, then a positive number on each line", file.string()));
  }
  const double middle = search::median(values);
  for (double& value : values) {
    value = std::log(value / middle);
  }
  return values;
}

World read_measured(const std::filesystem::path& file, double sigma, std::uint64_t seed) {
  std::ifstream input = open_input(file);
  const auto fields = [&] {
    std::string line;
    std::getline(input, line);
    std::erase(line, '\r');
    std::vector<std::string> row;
    return boost::split(row, line, boost::is_any_of(","));
  };
  const std::vector<std::string> heading = fields();
  const auto column = [&](const std::string& name) {
    return std::ranges::find(heading, name) - heading.begin();
  };
  auto shape = std::make_shared<Shape>();
  std::map<std::string, std::uint32_t> numbers;
  std::vector<std::optional<double>> levels;
  for (auto row = fields(); row.size() == heading.size(); row = fields()) {
    std::istringstream parents(row.at(column("parents")));
    auto& own = shape->parents.emplace_back();
    for (std::string parent; parents >> parent;) {
      own.push_back(numbers.at(parent));
    }
    shape->old_end = row.at(column("end")) == "old" ? levels.size() : shape->old_end;
    numbers[row.at(column("commit"))] = static_cast<std::uint32_t>(levels.size());
    const std::string& figure = row.at(column("parents") + 1);
    levels.push_back(figure.empty() ? std::nullopt : std::optional(std::log(std::stod(figure))));
  }
  World world({.name = file.stem().string(), .sigma = sigma, .jitter = 0, .shape = shape}, seed);
  const std::vector<bool> in_old = shape->ancestors(shape->old_end);
  for (std::size_t commit = 0; commit < levels.size(); ++commit) {
    if (!levels[commit]) {
      world.break_commits(commit, commit);
    } else if (const double change = *levels[commit] - world.level(commit); change != 0) {
      world.add_change(
          commit, change,
          !in_old[commit] && shape->parents[commit].size() == 1 && std::abs(change) >= threshold);
    }
  }
  return world;
}

World read_history(const std::filesystem::path& file, std::uint64_t seed) {
  std::ifstream input = open_input(file);
  History history;
  for (std::string line; std::getline(input, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    if (std::string key; words >> key && !history.read(key, words)) {
      throw std::invalid_argument(fmt::format(
          "{}: cannot read \"{}\"; a line is commits N, step COMMIT PERCENT, broken FIRST LAST, "
          "noise PERCENT, jitter PERCENT or build_cost RUNS",
          file.string(), line));
    }
  }
  World world(history.scenario, seed);
  for (const auto& [commit, percent] : history.steps) {
    const double size = std::log1p(percent / 100);
    world.add_change(commit, size, std::abs(size) >= threshold);
  }
  for (const auto& [first, last] : history.broken) {
    if (first == 0 || last >= history.scenario.commits) {
      throw std::invalid_argument(fmt::format("{}: both ends have to build", file.string()));
    }
    world.break_commits(first, last);
  }
  return world;
}

}  // namespace culprit::bench
