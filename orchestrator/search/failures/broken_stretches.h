#pragma once

#include <vector>

#include "search/infer/trials.h"

namespace culprit::search {

/// One entry for each breakage: failed commits that may have one cause go together.
std::vector<model::FailedStretch> broken_stretches(const Trials& trials);

}  // namespace culprit::search
