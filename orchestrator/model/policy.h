#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/evidence.h"

namespace culprit::model {

enum class Only { Everything, Regressions, Improvements };

/// What the user asks of the search of one line.
struct Policy {
  double confidence = 0.99;
  double resolution = 0.125;  ///< The longest unmeasured stretch, as a share of the line.
  double build_cost = 5;      ///< In runs.
  std::uint64_t seed = 1;
  std::size_t slots = 1;  ///< How many more probes may start now.
  Only only = Only::Everything;
  std::optional<std::size_t> top;  ///< Settle only this many of the largest steps.
  std::vector<Position> suspects;  ///< Commits to try first.
  std::optional<double> expect;    ///< Give up unless the ends differ by about this much.
  /// The line up to here was searched earlier, and has since grown by a night's commits.
  std::optional<Position> searched_until;
};

}  // namespace culprit::model
