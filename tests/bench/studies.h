#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

/// The benchmark's experiments. Each prints its figures.
namespace culprit::bench {

struct Seeds {
  std::size_t count = 20;
  std::size_t first = 0;
};

/// The planner and the baselines on the named scenarios. `outliers`, if not empty, is a noise file
/// that stands in for the made-up slow tail of the scenario of that name.
void study_table(const std::vector<std::string>& names, const Seeds& seeds,
                 const std::filesystem::path& outliers);

/// Each CSV file in a folder, in recorded order, over a flat history and one with a 10% step.
void study_replay(const std::filesystem::path& folder, const Seeds& seeds);

/// Eight workers against one.
void study_workers(const Seeds& seeds);

/// Years of quiet nights at 3% noise.
void study_nights(const Seeds& seeds);

/// The processor time of planning.
void study_overhead();

/// The planner and the baselines on a history described in a file.
void study_history(const std::filesystem::path& file, const Seeds& seeds);

}  // namespace culprit::bench
