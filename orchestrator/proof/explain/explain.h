#pragma once

#include <optional>

#include "bisect/proofs.h"
#include "control/controller.h"

namespace culprit::proof {

/// Profiles both sides of a step in turn, on this host, and stores what it finds.
/// Without a number of `runs` a side, it goes on until it has enough samples.
bisect::Explanation explain(state::Session& session, const bisect::MeasuredStep& step,
                            std::optional<std::size_t> runs, const control::Drive& drive);

}  // namespace culprit::proof
