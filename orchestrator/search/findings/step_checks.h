#pragma once

#include <optional>

#include "search/checks.h"
#include "search/infer/analysis.h"

// Whether a step follows its commit, and not a build or a few odd runs. Each function adds the
// checks that it takes to tell.
namespace culprit::search {

/// Nothing if the step stands. One that is not `urgent` lets the search go first, whose builds may
/// spare it some.
std::optional<model::OpenStep::Reason> doubt_about_step(const Analysis& analysis,
                                                        const StepCandidate& step,
                                                        const model::Span& span, bool urgent,
                                                        Checks& checks);

/// A minor step is worth no build but those that rule out a cache's mistake. It stands if these
/// or the builds made for others vouch for it.
bool minor_step_stands(const Trials& trials, const Subject& before, const Subject& after,
                       Checks& checks);

/// A search that went on from a build that is merely slow would meet ever more of them.
void vet_ends_of(const Analysis& analysis, const model::Span& span, Checks& checks);

}  // namespace culprit::search
