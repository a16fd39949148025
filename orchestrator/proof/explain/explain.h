#pragma once

#include <array>
#include <optional>

#include "bisect/proofs.h"
#include "control/controller.h"

namespace culprit::proof {

struct ExplainRequest {
  bool sample = false;  ///< Even where instructions can be counted.
  /// Sampled runs of each side. Without a number it goes on until it has enough samples.
  std::optional<std::size_t> runs;
};

/// Profiles both sides of a step on this host, and stores what it finds. A guest's instructions are
/// counted. It is sampled where they do not account for the step.
bisect::Explanation explain(state::Session& session, const bisect::MeasuredStep& step,
                            const ExplainRequest& request, const control::Drive& drive);

/// The same for any two things that can be run. Nothing is known of their difference, or stored.
bisect::Explanation explain(state::Session& session, const std::array<state::Target, 2>& sides,
                            const std::string& workload, const ExplainRequest& request,
                            const control::Drive& drive);

}  // namespace culprit::proof
