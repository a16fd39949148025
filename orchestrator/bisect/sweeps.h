#pragma once

#include "model/report.h"

namespace culprit::bisect {

/// Gives each step at a point of a sweep the figures of all points. The report must have its
/// measurements.
void add_sweeps(model::Report& report);

}  // namespace culprit::bisect
