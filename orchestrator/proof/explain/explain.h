#pragma once

#include <optional>

#include "bisect/proofs.h"
#include "state/lab.h"

namespace culprit::run {

/// Profiles both sides of a step in turn, on this host, and stores what it finds. Both must have
/// been built. Without a number of `runs` a side, it goes on until it has enough samples.
Explanation explain(Lab& lab, const StepSite& site, std::optional<std::size_t> runs);

}  // namespace culprit::run
