#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace culprit::model {

enum class Only { Everything, Regressions, Improvements };

/// What the user asks of a search.
struct Policy {
  double confidence = 0.99;
  double resolution = 0.125;  ///< The longest unmeasured stretch, as a share of the range.
  double build_cost = 5;      ///< In runs.
  std::uint64_t seed = 1;
  std::size_t slots = 1;  ///< How many more probes may start now.
  Only only = Only::Everything;
  std::optional<std::size_t> top;  ///< Settle only this many of the largest steps.
  std::optional<double> expect;    ///< Give up unless the ends differ by about this much.
  bool expect_sign = false;        ///< And in that direction.
  bool stop_at_merges = false;     ///< Try only commits of the main line.
};

}  // namespace culprit::model
