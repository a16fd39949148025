#pragma once

#include <string>
#include <vector>

#include "model/report.h"

// Single lines on a search that is under way, for the log and for `status`.
namespace culprit::report {

/// "sys +38.0% at 0123456789ab Subject"
std::string step_line(const model::Report& report, const model::Step& step);
/// "sys goes from 1.2 s to 1.5 s, +25.0%"; the metric must have a total.
std::string ends_line(const model::MetricReport& metric);
/// "about 12 builds and 40 runs, 5 min 3 s"
std::string describe_remaining(const model::Report& report);
/// How many steps there are and what is left to do, then a line for each step.
std::vector<std::string> progress_lines(const model::Report& report);

}  // namespace culprit::report
