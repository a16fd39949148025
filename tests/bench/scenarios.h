#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "bench/world.h"

namespace culprit::bench {

/// `Unseen` cases are only ever looked at to judge a finished change, never to tune one.
enum class Group { Lines, Hard, Real, Unseen, Hints };

struct Case {
  Scenario scenario;
  Group group = Group::Hard;
};

const std::vector<Case>& cases();

/// Throws std::invalid_argument for an unknown name.
const Case& case_named(std::string_view name);

/// A file of one value a line, after a heading, as log ratios to their median.
std::vector<double> read_noise(const std::filesystem::path& file);

/// A CSV file of a real history with the columns commit, parents, the measured figure (empty where
/// the commit does not build) and end ("old" for the old end).
World read_measured(const std::filesystem::path& file, double sigma, std::uint64_t seed);

/// A history described by lines such as `step 120 7.5`; docs/search.md lists them.
World read_history(const std::filesystem::path& file, std::uint64_t seed);

}  // namespace culprit::bench
