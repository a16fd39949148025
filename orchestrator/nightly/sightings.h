#pragma once

#include <vector>

#include "nightly/finding.h"
#include "nightly/lineage.h"

// Telling which known finding, if any, something in tonight's report is.
namespace culprit::run::nightly {

/// What the report holds, as findings without ids: the confirmed ones first.
std::vector<Finding> sightings_in(const model::Report& report,
                                  const history::Repository& repository);

/// How well `known` fits as an earlier form of `seen`, best first.
enum class Likeness { SamePlace, Rewritten, Suspicion, None };

Likeness likeness(const Finding& known, const Finding& seen, const Lineage& lineage);

}  // namespace culprit::run::nightly
