#pragma once

#include <map>
#include <string>
#include <vector>

#include "db/store.h"
#include "model/comparison.h"
#include "model/report.h"

// The system's counters, such as page faults, that moved with a step.
namespace culprit::bisect {

/// Of each run of one commit. A counter that a run lacks did not grow.
using CountedRuns = std::vector<std::map<std::string, double>>;

/// Those that differ between the two commits by far more than between runs of one commit, among
/// which `others` count too. The largest change comes first.
std::vector<model::CounterChange> moved_counters(const CountedRuns& before,
                                                 const CountedRuns& after,
                                                 std::vector<CountedRuns> others);

/// The report must have its measurements.
void add_counters(model::Report& report, const db::Store& store);
void add_counters(model::Comparison& comparison, const db::Store& store);

}  // namespace culprit::bisect
