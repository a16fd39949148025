#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "model/report.h"
#include "simulation/scripted_executor.h"

// Whole searches, with the real controller, store and repository, on builds and runs that are made
// up and that go wrong in chosen ways.
namespace culprit::simulation {

/// Times are counted in builds and runs.
struct Faults {
  std::map<model::CommitId, double> steps;  ///< Each commit's factor on those that contain it.
  double noise = 0.01;
  std::set<model::CommitId> unbuildable;

  std::optional<std::size_t> environment_moves_at;  ///< Later builds are slower by the next.
  double environment_factor = 1.3;
  double odd_builds = 0;  ///< The share that are slower by the next.
  double odd_factor = 1.08;
  /// The builds that are not their commit's first are numbered from 1. This one is slower by that
  /// factor, and the next is so only in its first run.
  std::optional<std::size_t> odd_rebuild;
  std::optional<std::size_t> rebuild_with_odd_run;
  bool stamped = false;  ///< No two builds have the same bytes.

  std::size_t outage_from = 0;
  std::size_t outage_length = 0;
  bool outage_of_builds = true;
  bool outage_of_runs = true;

  double failure_rate = 0;
  std::optional<model::CommitId> flaky_from;  ///< Those that contain it fail at the next rate.
  double later_failure_rate = 0;
  bool stalls = false;  ///< In place of failing, a run takes twice as long.

  double kills = 0;  ///< The chance at each build and run.
};

struct Searched {
  model::Report report;
  std::size_t runs_made = 0;
  std::size_t host_errors = 0;  ///< Times that the command ended with exit 4, and was given again.
  std::size_t kills = 0;

  /// As making a step, or as the exact start of a failure.
  std::set<model::CommitId> named() const;
};

struct Trial {
  std::filesystem::path repository;
  std::string range;
  Faults faults;
  std::uint64_t seed = 1;
  std::string search_settings;  ///< Lines for [search].
  std::optional<double> asked_failure_rate;
  bool stop_at_merges = false;
};

/// Gives the command again and again, until the search is finished.
Searched search_to_the_end(const Trial& trial);

}  // namespace culprit::simulation
