#pragma once

#include "bisect/bisection.h"
#include "model/report.h"

namespace culprit::run {

/// The bisection's findings as of its last plan, with all that the store and the repository add.
model::Report build_report(Lab& lab, const Bisection& bisection, db::Id search);

}  // namespace culprit::run
