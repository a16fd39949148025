#pragma once

#include <vector>

#include "model/overview.h"
#include "nightly/journal.h"

namespace culprit::nightly {

/// All that `culprit overview` says of one nightly. It takes only the database.
model::Job job_of(const state::State& state, const Journal& journal);

}  // namespace culprit::nightly
