#pragma once

#include <optional>

#include "model/report.h"
#include "report/narrative/document.h"

namespace culprit::report {

/// The way from the old end's level to the new end's, in the order of history: every step, open
/// change, creep and change of settings, then the remainder. In the metric's unit the rows add up
/// exactly. Empty until both ends are measured.
std::optional<Table> waterfall(const model::Report& report, const model::MetricReport& metric);

}  // namespace culprit::report
