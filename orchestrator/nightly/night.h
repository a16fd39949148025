#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "bisect/started_search.h"
#include "model/report.h"
#include "nightly/journal.h"
#include "state/session.h"

namespace culprit::nightly {

struct NightResult {
  std::optional<model::Report> report;  ///< Empty if there was nothing to search, or no way to.
  std::string summary;                  ///< A sentence on what was done.
  std::exception_ptr trouble;           ///< What went wrong first, to be thrown once all is told.
};

/// What "auto" has meant to the nights so far, which it must go on to mean.
config::Accel accelerator_of(const state::State& state, const config::Settings& settings);

/// Fetches, searches, and records in the journal what that has shown and how the night went.
/// `session` must read the mirror.
NightResult run_night(state::Session& session, const Journal& journal, const control::Drive& drive,
                      control::Limits limits, const bisect::StartedSearch::Listener& listener);

/// Records a night that another culprit kept out. Unless that one is building or running something,
/// the night counts towards the alert.
void note_night_kept_out(const state::State& state, const config::Settings& settings);

}  // namespace culprit::nightly
