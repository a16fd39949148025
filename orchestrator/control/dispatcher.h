#pragma once

#include <optional>
#include <vector>

#include "probe/probe.h"
#include "state/searches.h"
#include "state/session.h"

// From a request to a probe that a worker can carry out.
namespace culprit::control {

/// What has to be done first for `request` to be carried out: the request itself, or the build of a
/// target that was never built or has left the cache.
state::ProbeRequest first_step_of(const state::Session& session, state::ProbeRequest request);

/// Stores the probe and writes its file. A build gets a builder that none of `busy` uses.
probe::Probe prepare_probe(state::Session& session, std::optional<state::SearchId> search,
                           const state::ProbeRequest& request,
                           const std::vector<probe::Probe>& busy);

}  // namespace culprit::control
