#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "bench/world.h"

namespace culprit::bench {

/// A scenario, with the mean cost that the search is to stay under.
struct Case {
  Scenario scenario;
  double target = 0;  ///< Zero for the hard cases, which only have to come out right.
};

const std::vector<Case>& cases();

/// Throws std::invalid_argument for an unknown name.
const Case& case_named(std::string_view name);

/// A file of one value a line, after a heading, as log ratios to their median.
std::vector<double> read_noise(const std::filesystem::path& file);

/// A history described by lines such as `step 120 7.5`; docs/search.md lists them.
World read_history(const std::filesystem::path& file, std::uint64_t seed);

}  // namespace culprit::bench
