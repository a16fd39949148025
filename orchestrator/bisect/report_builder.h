#pragma once

#include <functional>

#include "bisect/bisection.h"
#include "model/report.h"
#include "state/searches.h"

namespace culprit::bisect {

/// Adds to a report, before it is saved, what only its kind of search knows.
using Completion = std::function<void(model::Report&, const history::Repository&)>;

/// What the last plan found, over all workloads, with the steps' commits.
model::Report findings_of(const state::Project& project, const Bisection& bisection);

/// Those findings, with the measurements and all else that the state and the repository add.
model::Report build_report(const state::State& state, const state::Project& project,
                           state::Results& results, const Bisection& bisection,
                           state::SearchId search);

}  // namespace culprit::bisect
