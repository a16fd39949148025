#pragma once

#include <optional>
#include <vector>

#include "probe/probe.h"
#include "state/lab.h"

// From an order to a probe that a worker can carry out.
namespace culprit::run {

/// What has to be done first for `order` to be carried out: the order itself, or the build of a
/// target that was never built or has left the cache.
Order first_step_of(Lab& lab, Order order);

/// The same work as `suspect` on a commit where it has passed, if there is one.
std::optional<Order> control_for(Lab& lab, const Order& suspect);

/// Stores the probe and writes its briefing. A build gets a builder that none of `busy` uses.
Probe prepare_probe(Lab& lab, const Order& order, const std::vector<Probe>& busy);

}  // namespace culprit::run
