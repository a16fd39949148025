#pragma once

#include "model/evidence.h"
#include "model/finding.h"
#include "model/policy.h"

namespace culprit::search {

/// What the evidence says about one line, and what to do next. It keeps no state: equal arguments
/// give an equal plan, which is why resuming a search is running it again.
model::LinePlan plan_line(const model::Evidence& evidence, const model::Policy& policy);

}  // namespace culprit::search
