#pragma once

#include <vector>

#include "nightly/journal.h"
#include "nightly/lineage.h"
#include "state/session.h"

namespace culprit::nightly {

/// Planning takes longer the more there is to plan over, so once the search spans this many tips
/// it lets go of the older half. Their findings stay in the journal.
inline constexpr std::size_t most_tips_searched = 240;

struct NextRange {
  NightRange range;
  std::vector<News> news;  ///< That the branch was rewritten, if it was.
};

/// What to search tonight, given the earlier ranges, oldest first, and the branch as it now is.
NextRange next_range(state::Session& session, const std::vector<NightRange>& earlier,
                     const Lineage& lineage, const model::CommitId& tip);

/// Builds from before a move of the environment no longer compare. The range then starts anew at
/// the last settled commit, as searching the past again would cost as much as it did at first.
NextRange after_move_of_environment(NightRange range, std::int64_t moved_at);

/// The newest commit that was measured under every metric, if the report has one.
std::optional<model::CommitId> newest_measured(const model::Report& report);

}  // namespace culprit::nightly
