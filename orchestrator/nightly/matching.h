#pragma once

#include <vector>

#include "nightly/finding.h"
#include "nightly/lineage.h"

// Telling which known finding, if any, something in tonight's report is.
namespace culprit::nightly {

/// What the report holds, as findings without ids: the confirmed ones first.
std::vector<Finding> findings_in(const model::Report& report,
                                 const history::Repository& repository);

/// How well `known` fits as an earlier form of `seen`, best first.
enum class Match { SamePlace, Rewritten, Suspicion, None };

Match match_of(const Finding& known, const Finding& seen, const Lineage& lineage);

/// With their metrics under the names that this report has for them, which a second workload
/// changes.
std::vector<Finding> named_as_in(const model::Report& report, std::vector<Finding> findings);

}  // namespace culprit::nightly
