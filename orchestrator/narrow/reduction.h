#pragma once

#include <cstddef>
#include <functional>
#include <vector>

// What to try next, to find what carries a step in few tries. Pure.
namespace culprit::narrow {

enum class Outcome { Carries, Lacks, Untestable };

/// Indexes, ascending.
using Selection = std::vector<std::size_t>;
using SelectionTest = std::function<Outcome(const Selection&)>;

Selection first_indexes(std::size_t count);

/// Some of `count` parts that carry the step, and would not with any one of them left out. All
/// parts together carry it and none lacks it, so neither is tried; nothing is tried twice. Each
/// part that is needed takes about log2(count) tries.
Selection fewest_needed(std::size_t count, const SelectionTest& test);

/// The first place lacks the step, the last carries it, and those in between cannot be tested.
struct Stretch {
  std::size_t lacks = 0;
  std::size_t carries = 0;

  bool operator==(const Stretch&) const = default;
};

/// Where the step arrives along a line, within `known`.
Stretch where_it_arrives(Stretch known, const std::function<Outcome(std::size_t)>& test);

}  // namespace culprit::narrow
