#pragma once

#include <optional>
#include <vector>

#include "search/checks.h"
#include "search/failures/rate_changes.h"
#include "search/infer/trials.h"

#include <array>

// The one search for runs that go wrong now and then, be it that they fail, lack a figure or are
// slow.
namespace culprit::search {

struct RateQuestion {
  std::vector<std::optional<bool>> is_bad;  ///< By run; nothing for one that cannot tell.
  Patience patience = unasked;
  double least_change = usual_least_change;
  std::array<bool, 2> asked{true, true};  ///< By Direction. Other changes get no run.
};

/// A place on the way from the old end to the new where the share of bad runs changes.
struct RateChange {
  bool rises = false;
  Index before = 0;  ///< It lies between these two.
  Index after = 0;
  double chance = 0;
  bool settled = false;  ///< No more is to be learned of it.
  bool exact = false;    ///< `after` makes it, and `before` is its parent.
};

/// Commits of the main line that have one rate.
struct RateStretch {
  std::optional<RateChange> start;  ///< Empty for the first.
  Index first = 0;
  Index last = 0;
  std::size_t commits = 0;
  model::FailureCount count;
};

/// From the old end to the new. Adds the next check, if there is more to find out.
std::vector<RateStretch> search_rate(const Trials& trials, const RateQuestion& question,
                                     const std::vector<model::FailedStretch>& broken,
                                     Checks& checks);

}  // namespace culprit::search
