#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "bench/world.h"

/// The commands of search_bench, which docs/search.md describes. Each prints its results.
namespace culprit::bench {

struct Options {
  std::size_t seeds = 100;
  std::size_t first_seed = 0;
  bool baselines = false;  ///< Also score the other methods, on lines.
  bool trace = false;      ///< List the seeds that go wrong or, of one seed, every task.
  std::vector<std::string> constants;  ///< Those to ablate, if not all.
};

void study_table(const std::vector<Scenario>& scenarios, const Options& options);
void study_ablation(const std::vector<Scenario>& scenarios, const Options& options);
void study_estimates(const std::vector<Scenario>& scenarios, const Options& options);
void study_measured(const std::filesystem::path& file, const Options& options);
void study_replay(const std::filesystem::path& folder, const Options& options);
void study_history(const std::filesystem::path& file, const Options& options);
void study_workers(const Options& options);
void study_nights(const Options& options);
void study_overhead();

}  // namespace culprit::bench
