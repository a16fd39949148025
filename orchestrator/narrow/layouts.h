#pragma once

#include "bisect/proofs.h"
#include "narrow/meter.h"

namespace culprit::narrow {

/// What `culprit verify --layout` does: builds both sides of a step with their code laid out in
/// other ways, measures how much of the step each way shows, and stores that.
model::LayoutCheck check_layouts(const control::Budget& budget, const bisect::MeasuredStep& step);

}  // namespace culprit::narrow
