#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "model/report.h"
#include "search/check_tuning.h"

// Where along a line of commits the share of runs that fail changes. Each commit has one of a few
// rates, and keeps its parent's unless it is one of the rare commits that change it.
namespace culprit::search {

enum Direction : std::size_t { Up, Down };

/// What is believed of the gap between two commits that have runs.
struct RateGap {
  std::array<double, 2> chance{};  ///< Of a change, by Direction.
  double high_rate = 0;            ///< The higher of its two rates, if there is a change.
};

/// How likely a line is to hold a change, and the chance left at which a search gives up on one.
struct Patience {
  double prior = 0;
  double doubt_left = 0;
};
/// A stray failure must not start a long search, but what the user asks for must not be missed.
inline constexpr Patience unasked{0.3, 0.04};
inline constexpr Patience insistent{0.6, 0.01};

/// `priors` has the chance of a change for each gap between `counts`. Changes smaller than about
/// `least_change` are not told from none.
std::vector<RateGap> rate_changes(const std::vector<model::FailureCount>& counts,
                                  const std::vector<double>& priors, double least_change);

}  // namespace culprit::search
