#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/evidence.h"
#include "model/metric.h"

namespace culprit::model {

/// How a metric differs between two places.
struct Difference {
  double before = 0;  ///< Level, in the metric's unit.
  double after = 0;
  std::optional<double> change;      ///< after / before - 1; empty from a zero.
  std::optional<Interval> interval;  ///< Of `change`, at the policy's confidence.
  double magnitude = 0;  ///< |ln ratio|, or what stands in for it at zero and below: the sort key.
  bool regression = false;
};

struct OpenStep {
  /// Why a change is not pinned to a commit.
  enum class Reason {
    Unfinished,  ///< The search is still on it.
    Noise,       ///< Deciding would cost too much.
    NotAsked,    ///< Left out by `only` or `top`.
    Builds,      ///< It shows between some builds of the two commits, and not between others.
    Settings,    ///< The build settings change there too, and no commit builds both ways.
    Rounding,    ///< The figure is printed with too few digits to show that it is a step.
  };
  friend constexpr auto names_of(Reason /*tag*/) {
    return std::array{"unfinished", "noise", "not_asked", "builds", "settings", "rounding"};
  }
};

struct Level {
  Position position = 0;
  double value = 0;
};

/// Work that is likely still to come.
struct Estimate {
  double builds = 0;
  double runs = 0;
};

}  // namespace culprit::model
