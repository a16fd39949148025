#pragma once

#include "model/report.h"
#include "state/lab.h"

namespace culprit::run::nightly {

/// Adds to a report of the nightly search what only the journal knows: ids, what was accepted or
/// fixed, and the findings from before the present old end.
void add_recollections(model::Report& report, Lab& lab);

}  // namespace culprit::run::nightly
