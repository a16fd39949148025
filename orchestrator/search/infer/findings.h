#pragma once

#include <vector>

#include "model/finding.h"
#include "search/infer/analysis.h"

namespace culprit::search {

/// What the analyses say, in the metrics' own units.
model::LineFindings state_findings(const LineStatus& line, const std::vector<Analysis>& analyses);

/// The work that an unfinished search is likely still to do.
model::Estimate estimate_work(const LineStatus& line, const std::vector<Analysis>& analyses);

}  // namespace culprit::search
