#pragma once

#include <optional>
#include <string>

#include "bisect/proofs.h"
#include "machine/profile.h"
#include "state/session.h"

// One profiled run of a commit that is in the cache, in a process of its own.
namespace culprit::proof {

struct CountedRun {
  machine::CallTree calls;
  std::optional<double> value;  ///< Of the step's metric.
  std::optional<double> idle;   ///< These two in seconds of the guest's clock.
  double real = 0;
};

CountedRun count_run(state::Session& session, const bisect::MeasuredStep& step,
                     const state::Target& target);
machine::Profile sample_run(state::Session& session, const bisect::MeasuredStep& step,
                            const state::Target& target);

}  // namespace culprit::proof
