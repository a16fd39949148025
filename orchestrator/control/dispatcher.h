#pragma once

#include <optional>
#include <vector>

#include "probe/probe.h"
#include "state/searches.h"
#include "state/session.h"

// From a request to a probe that a worker can carry out.
namespace culprit::control {

/// What has to be done first for `request` to be carried out: the request itself, the next build of
/// a round trip, or the build of a target that was never built or has left the cache. A build gets
/// a builder that none of `busy` uses.
probe::Probe first_step_of(state::Session& session, state::ProbeRequest request,
                           const std::vector<probe::Probe>& busy);

/// Stores the probe under its keys, and writes its file.
probe::Probe prepare_probe(state::Session& session, std::optional<state::SearchId> search,
                           probe::Probe prepared);

}  // namespace culprit::control
