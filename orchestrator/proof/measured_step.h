#pragma once

#include "bisect/opened_search.h"
#include "bisect/proofs.h"
#include "state/session.h"

namespace culprit::proof {

/// A step of the search's `report`. Throws model::InputError if `session` would not measure it as
/// the search did.
bisect::MeasuredStep measured_step(state::Session& session, const bisect::OpenedSearch& search,
                                   const model::Report& report, const model::Step& step);

}  // namespace culprit::proof
