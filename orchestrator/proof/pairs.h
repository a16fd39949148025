#pragma once

#include <functional>
#include <optional>
#include <string>

#include "control/budget.h"
#include "proof/gap.h"

// Two targets that are run back to back, again and again, so that the machine's speed cancels.
namespace culprit::proof {

struct Pairing {
  state::Target base;
  state::Target trial;
  std::string workload;
  std::string metric;  ///< As the workload names it; empty if failures are counted.
  std::optional<model::BadRuns> bad_runs;  ///< To count, in place of comparing figures.
};

/// All that are stored, whichever command made them. Throws model::InputError if the config no
/// longer has the metric.
Pairs pairs_of(state::Session& session, const Pairing& pairing);

/// Adds pairs until they are enough, or no more can be had. Throws control::OutOfBudget.
void add_pairs(const control::Budget& budget, const Pairing& pairing,
               const std::function<bool(const Pairs&)>& are_enough);

/// A fresh build of either, if it builds and has had none.
std::optional<state::ProbeRequest> fresh_build_for(state::Session& session, const Pairing& pairing);

/// Such as "cannot be built: ...", if the target does not build or always fails, other than by
/// what the pairing counts.
std::optional<std::string> obstacle_of(state::Session& session, const state::Target& target,
                                       const Pairing& pairing);
/// Why the pairs give no figure.
std::string why_no_figure(state::Session& session, const Pairing& pairing);

/// Whether both have been built, and runs could not tell them apart.
bool are_alike(state::Session& session, const state::Target& one, const state::Target& other);

}  // namespace culprit::proof
