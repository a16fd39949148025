#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "model/comparison.h"
#include "model/overview.h"
#include "model/report.h"

// Made-up findings for the tests of every format.
namespace culprit::testing {

/// The commit at a position of a sample's axis.
model::CommitId sample_commit(std::size_t position);

/// Markup, formulas, control characters and bytes that are not UTF-8.
extern const std::string hostile_text;

/// 2,000 commits and two metrics. In order of size, sys steps by +38% at 900 (where real steps
/// too), +12% at 1500, +9% at 700, +7% at 300 and -5% at 1560, and by +5% in a broken range at
/// 1200.
model::Report finished_report();
/// With an undecided change, a creep, a switch, a machine shift and a broken new end.
model::Report unfinished_report();
/// With hostile_text wherever text can be.
model::Report hostile_report();
/// Metrics that start at zero, are negative, and grow a thousandfold.
model::Report extreme_report();
/// The old end's branch has a step of -20% that the new end lacks.
model::Report diverged_report();
/// Flat at 100, and at 110 after a merge at 50, whose branch has two steps. Nothing was measured
/// between 10 and 90. Another branch, merged at 95, has an undecided change.
model::Report merged_report();
/// 10,000 runs of 10,000 commits, with three metrics.
model::Report large_report();

model::Comparison sample_comparison();
/// Ten jobs with a year of nights each, of which the first has hostile text.
model::Overview sample_overview();

/// All of the above but the large one, and the empty ones, by name.
std::map<std::string, model::Report> sample_reports();
std::map<std::string, model::Comparison> sample_comparisons();

}  // namespace culprit::testing
