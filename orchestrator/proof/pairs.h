#pragma once

#include <optional>
#include <string>
#include <vector>

#include "state/session.h"

// Two targets that are run back to back, again and again, so that the machine's speed cancels.
namespace culprit::proof {

/// Two runs of one probe.
struct TrialPair {
  double base = 0;
  double trial = 0;
};

struct Pairing {
  state::Target base;
  state::Target trial;
  std::string workload;
  std::string metric;  ///< As the workload names it.
};

struct Pairs {
  model::Metric metric;  ///< With the unit that the values are in.
  std::vector<TrialPair> values;
  std::size_t tried = 0;  ///< Also those in which a run failed.
};

/// All that are stored, whichever command made them. Throws model::InputError if the config no
/// longer has the metric.
Pairs pairs_of(state::Session& session, const Pairing& pairing);

/// A fresh build of either, if it builds and has had none.
std::optional<state::ProbeRequest> fresh_build_for(state::Session& session, const Pairing& pairing);

/// One more. The two take turns at going first.
state::ProbeRequest next_pair(const Pairing& pairing, const Pairs& so_far);

/// Such as "cannot be built: ...", if the target does not build or its last runs have all failed.
std::optional<std::string> obstacle_of(state::Session& session, const state::Target& target,
                                       const std::string& workload);

/// Whether both have been built, and runs could not tell them apart.
bool are_alike(state::Session& session, const state::Target& one, const state::Target& other);

}  // namespace culprit::proof
