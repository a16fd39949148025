#pragma once

#include <optional>
#include <vector>

#include "search/infer/line_status.h"

/// Which commit to try, once it is known between which two.
namespace culprit::search {

/// The commit that best divides the gap, about `share` of the way along. It steps around commits
/// that fail, passes over inert ones and prefers what is built. `taken` is being tried already.
/// Empty when nothing in the gap is left that is worth a try.
std::optional<Position> split_gap(const LineStatus& line, Position before, Position after,
                                  double share = 0.5, const std::vector<Position>& taken = {});

/// Whether split_gap() would find a commit.
bool can_split(const LineStatus& line, Position before, Position after);

/// The commits that the survey has yet to try, those in the widest gaps first. Of a long list, only
/// the beginning.
std::vector<Position> survey_points(const LineStatus& line);

/// The commits to try next to find where a broken end's stretch begins.
std::vector<Position> edge_points(const LineStatus& line);

}  // namespace culprit::search
